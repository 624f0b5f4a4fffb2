__attribute__((noinline)) static int peek(volatile int *place) { return *place; }
__attribute__((noinline)) static void relay(int *place) {
    peek(place);
}
void Java_Crash_run(void) {
    relay(0);
}
