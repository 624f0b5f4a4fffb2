/* Exports whose stores do not show how they end. */
volatile int data[8];
__attribute__((export_name("divide"))) int divide(int by) { return data[0] = 10, 1000 / by; }
__attribute__((export_name("fill"))) void fill(int count) { for (int at = 0; at < count; at++) data[at] = at + 1; }
__attribute__((export_name("spin"))) void spin(int count) { for (unsigned at = 0; at != count; at++) data[0] = at; }
