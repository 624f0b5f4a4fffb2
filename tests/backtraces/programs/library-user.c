#include <assert.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
int fetch(int *, int);
void report(int number) {
    void *frames[8];
    backtrace_symbols_fd(frames, backtrace(frames, 8), 1);
    _exit(1);
}
static int __attribute__((noinline)) relay(int *p, int i) {
    return fetch(p, i) + 1;
}
int main(int argc, char **argv) {
    signal(SIGSEGV, report);
    assert(argc < 2);
    return relay(0, argc) * 3;
}
