#include "limits.h"

#define SCALE 5
int second(void) { return SCALE; }
