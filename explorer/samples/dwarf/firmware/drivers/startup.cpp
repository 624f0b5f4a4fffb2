#include "drivers/board.h"

extern "C" {
extern unsigned copied_from[], copied_start[], copied_end[], zeroed_start[], zeroed_end[], stack_top[];

void reset() {
    const unsigned *from = copied_from;
    for (volatile unsigned *to = copied_start; to < copied_end; to++) *to = *from++;
    for (volatile unsigned *to = zeroed_start; to < zeroed_end; to++) *to = 0;
    run();
}

void halt() {
    for (;;) asm volatile("wfi");
}

void on_nmi() __attribute__((weak, alias("halt")));
void on_hard_fault() __attribute__((weak, alias("halt")));

__attribute__((section(".vectors"), used)) void *const vectors[48] = {
    stack_top, (void *)reset, (void *)on_nmi, (void *)on_hard_fault};
}
