/* Functions whose stack frames differ in kind. Only the compiler's built-in functions are used. */
#define KEPT __attribute__((noinline))

volatile int sink;

KEPT void use(void *bytes, int count) { sink = *(volatile char *)bytes + count; }
KEPT int ten(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) {
  use(&a, b);
  return a + b + c + d + e + f + g + h + i + j;
}
KEPT void small(int count) { char bytes[24]; use(bytes, count); sink = 1; }
KEPT void medium(int count) { char bytes[400]; use(bytes, count); sink = 2; }
KEPT void large(int count) { char bytes[9000]; use(bytes, count); sink = 3; }
KEPT void grown(int count) { use(__builtin_alloca(count), count); sink = 4; }
KEPT void varying(int count) { char bytes[count]; use(bytes, count); sink = 5; }
KEPT int passing(int count) {
  if (count > 3) sink = ten(1, 2, 3, 4, 5, 6, 7, 8, 9, count);
  return ten(count, 2, 3, 4, 5, 6, 7, 8, 9, sink) + 1;
}
KEPT int choosing(int count) {
  char bytes[40];
  switch (count) {
  case 0: return sink;
  case 1: use(bytes, 1); break;
  case 2: use(bytes + 2, 7); return 9;
  case 3: sink = 8; break;
  case 4: use(bytes + 9, sink); break;
  case 5: return ten(1, 2, 3, 4, 5, 6, 7, 8, 9, sink) + 2;
  }
  while (sink) use(bytes, count++);
  return count;
}
int main(void) { small(sink); return choosing(sink); }
