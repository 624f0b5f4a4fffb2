template <class F> __attribute__((always_inline)) inline int call(F work) {
  return work() * 2;
}
int run(int *place);
