/* Each case has one fault. A comment names the case and what its line does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define KEEP __attribute__((noinline))
struct node { struct node *next; int value; };
void *volatile sink;
struct node *head;
KEEP void *keep(void *p) { sink = p; return sink; }
KEEP char *copy(const char *text) {
  char *made = keep(malloc(strlen(text)));               /* terminator allocated */
  return strcpy(made, text);                             /* terminator faults */
}
KEEP void twice(void) {
  void *block = keep(calloc(5, 8));                      /* twice allocated */
  keep(malloc(8));
  free(keep(block));                                     /* twice freed */
  free(keep(block));                                     /* twice faults */
}
KEEP int moved(int count) {
  volatile int *old = keep(malloc(16));                  /* moved allocated */
  keep(malloc(8));
  keep(realloc((void *)old, 100 * count));               /* moved freed */
  return old[2];                                         /* moved faults */
}
KEEP void push(int value) {
  struct node *made = malloc(sizeof *made);              /* dangling allocated */
  made->next = head, made->value = value, head = made;
}
KEEP void drop(void) { free(head); }                     /* dangling freed */
KEEP void bump(void) { head->value = 9; }                /* dangling faults */
KEEP void format(int number) {
  char *text = keep(malloc(6));                          /* format allocated */
  sprintf(text, "number %d", number);                    /* format faults */
}
KEEP void clear(int count) {
  void *block;
  if (posix_memalign(&block, 64, 40)) return;            /* clear allocated */
  memset(keep(block), 0, 20 * count + 1);                /* clear faults */
}
KEEP void inside(void) {
  char *block = keep(calloc(1, 64));                     /* inside allocated */
  free(keep(block + 32));                                /* inside faults */
}
KEEP void below(int count) {
  keep(malloc(10));
  volatile int *numbers = keep(malloc(24));              /* below allocated */
  for (int i = count; i >= -count; i--) numbers[i] = i;  /* below faults */
}
KEEP void stale(int count) {
  char *into = keep(malloc(64));
  char *from = keep(malloc(48));                         /* stale allocated */
  free(keep(from));                                      /* stale freed */
  memcpy(into, keep(from), 20 * count);                  /* stale faults */
}
KEEP void local(void) {
  char text[32];
  free(keep(text));                                      /* local faults */
}
int main(int argc, char **argv) {
  if (!strcmp(argv[1], "terminator")) keep(copy(argv[1]));
  if (!strcmp(argv[1], "twice")) twice();
  if (!strcmp(argv[1], "moved")) sink = (void *)moved(argc);
  if (!strcmp(argv[1], "dangling")) push(1), drop(), keep(strdup(argv[1] + 1)), bump();
  if (!strcmp(argv[1], "format")) format(argc);
  if (!strcmp(argv[1], "clear")) clear(argc);
  if (!strcmp(argv[1], "inside")) inside();
  if (!strcmp(argv[1], "below")) below(argc);
  if (!strcmp(argv[1], "stale")) stale(argc);
  if (!strcmp(argv[1], "local")) local();
}
