#include <stdio.h>
#include <unistd.h>
char input[32];
int main(int argc, char **argv) {
  read(0, input, sizeof input);
  fprintf(stderr, "%s %s %s\n", argv[1], input, fopen("/data/note", "r") ? "opened" : "closed");
  return argc;
}
