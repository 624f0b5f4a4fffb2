#define KEPT __attribute__((noinline))
KEPT int balance(volatile int *account) { return *account; }
static inline int twice(int *account) { return balance(account) * 2; }
KEPT int audit(int *account) { return twice(account) + 1; }
__attribute__((export_name("run"))) int run(int *account) { return audit(account) - 5; }
