#include "lib/log.h"

unsigned char history[256], history_end;

#if RELEASE == 1
void log_value(const char *text, int value) {
    unsigned length = 0;
    while (text[length]) length++;
    log_line(text, length, value);
}
#endif
