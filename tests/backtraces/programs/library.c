static inline int dec(int *p, int i) {
    return p[i] - 1;
}
static int __attribute__((noinline)) add(int *p, int i, int unused) {
    return dec(p, i) + 2;
}
int fetch(int *p, int i) {
    return add(p, i, 0) * 2;
}
