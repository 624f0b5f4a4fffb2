#include "drivers/board.h"

#define REGISTER(address) (*(volatile unsigned *)(address))

// Tenths of a degree at every 256th reading of the converter.
static const short curve[17] = {1250, 980, 790, 660, 560, 470, 400, 330, 270, 210, 150, 90, 20, -50, -140, -260, -400};

int read_temperature(int channel) {
    REGISTER(0x40012034) = channel;
    while (!(REGISTER(0x40012000) & 2)) {}
    int reading = REGISTER(0x4001204c) & 0xfff, step = reading >> 8;
    return curve[step] + (curve[step + 1] - curve[step]) * (reading & 255) / 256;
}

void set_heater(bool on) { REGISTER(0x40020018) = on ? 1 : 1 << 16; }

void send_byte(unsigned char byte) {
    while (!(REGISTER(0x40011000) & 0x80)) {}
    REGISTER(0x40011004) = byte;
}

// Flash cannot be read while it is written, so this runs from RAM.
__attribute__((section(".ramfunc"))) void save_word(unsigned slot, unsigned word) {
    REGISTER(0x40023c10) = 0x201;
    REGISTER(0x1fff7800 + 4 * slot) = word;
    while (REGISTER(0x40023c0c) & 1 << 16) {}
}
