/* A program with an allocator of its own, in an array that another variable follows. */
#ifndef HOW
#define HOW noinline
#endif
static struct { char bytes[48]; } arena;
static unsigned long used;
volatile int after;
__attribute__((HOW, export_name("malloc"))) void *malloc(unsigned long size) {
  used += (size + 15) & -16;
  return arena.bytes + used - ((size + 15) & -16);
}
void *(*volatile allocate)(unsigned long) = malloc;
__attribute__((export_name("main"))) void run(int count) {
  volatile char *first = allocate(10), *second = malloc(10), *third = allocate(16);
  for (int at = 0; at < count; at++) first[at] = 1;
  second[0] = third[15] = after = 2;
}
