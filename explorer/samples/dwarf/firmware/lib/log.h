#pragma once
#include "drivers/board.h"

extern unsigned char history[256], history_end;

static inline unsigned char checksum(unsigned char sum, unsigned char byte) {
    sum ^= byte;
#pragma GCC unroll 8
    for (int bit = 0; bit < 8; bit++) sum = sum & 0x80 ? sum << 1 ^ 7 : sum << 1;
    return sum;
}

static inline void log_line(const char *text, unsigned length, int value) {
    unsigned char sum = 0, digits[10];
    unsigned count = 0, rest = value < 0 ? -value : value;
    for (unsigned at = 0; at < length; at++) {
        send_byte(history[history_end++] = text[at]);
        sum = checksum(sum, text[at]);
    }
    send_byte(value < 0 ? '-' : ' ');
    do digits[count++] = '0' + rest % 10; while (rest /= 10);
    while (count--) {
        send_byte(digits[count]);
        sum = checksum(sum, digits[count]);
    }
    send_byte(sum);
}

#if RELEASE == 1
void log_value(const char *text, int value);
#else
// The compiler knows the length of each message, so there is no need to count it at run time.
template <unsigned N> __attribute__((noinline, flatten)) void log_value(const char (&text)[N], int value) {
    log_line(text, N - 1, value);
}
#endif
