#define MOST_ITEMS 48
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define EMPTY
#define NO_ARGUMENTS() (MOST_ITEMS + 1)
#define WRAPPED (1 << 4)
