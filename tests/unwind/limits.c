#include <stddef.h>
#include "limits.h"
#define SCALE 3
int items[MOST_ITEMS];
#undef SCALE
#define items items
int main(void) { return LARGER(items[0], 2); }
