#include "shapes.h"

int main() {
  return call([] { return run(nullptr) + 1; }) + 1;
}
