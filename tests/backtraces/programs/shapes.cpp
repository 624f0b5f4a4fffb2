// A library that crashes inside an instance of a template. Its user, shapes-user.cpp, has another instance.
#include "shapes.h"

volatile int calls;

int run(int *place) {
  return call([place] { calls = 1; return *place + 1; }) + 3;
}
