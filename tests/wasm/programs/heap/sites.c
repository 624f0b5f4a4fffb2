/* Calls whose sites differ in what the trace can tell about them. */
#define KEEP __attribute__((noinline))
volatile int cell;
KEEP void put(int value) { cell = value; }
KEEP void other(int value) { cell = -value; }
KEEP int either(int value) { return cell = value; }
void (*volatile handler)(int) = put;
static inline __attribute__((always_inline)) void wrapped(int value) {
  put(value);                          /* stores 5 */
}
__attribute__((export_name("main"))) int run(int count) {
  put(1);                              /* stores 1 */
  put(2);                              /* stores 2 */
  for (int at = 0; at < count; at++) {
    put(3);                            /* stores 3 */
    other(1);
  }
  handler(4);                          /* stores 4 */
  wrapped(5);                          /* wraps */
  if (count > 100)
    return either(7) * 3;              /* stores 7 */
  return either(6) + count;            /* stores 6 */
}
