#pragma once

int read_temperature(int channel);
void set_heater(bool on);
void send_byte(unsigned char byte);
void save_word(unsigned slot, unsigned word);
void run();
