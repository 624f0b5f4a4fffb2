/* Uses the heap hard and rightly, and prints each block that `take` gets. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
struct word { struct word *left, *right; char *text; };
static unsigned seed = 1;
static unsigned below(unsigned limit) { return (seed = seed * 1103515245 + 12345) / 65536 % limit; }
__attribute__((noinline)) void *take(size_t size) {
  void *block = malloc(size);
  printf("took %zu %zu\n", (size_t)block, size);
  return block;
}
static void insert(struct word **at, const char *text) {
  while (*at) at = strcmp(text, (*at)->text) < 0 ? &(*at)->left : &(*at)->right;
  *at = calloc(1, sizeof **at);
  (*at)->text = strdup(text);
}
static void release(struct word *word) {
  if (word) release(word->left), release(word->right), free(word->text), free(word);
}
static int by_text(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }
int main(void) {
  char *slots[12] = {0}, *line = NULL, *joined = NULL, *cursor = NULL;
  size_t room = 0, length = 0;
  for (int round = 0; round < 3; round++) {
    struct word *tree = NULL;
    for (int step = 0; step < 30; step++) {
      char **slot = &slots[step < 12 ? step : below(12)];
      size_t size = 1 + below(70);
      if (below(2)) free(*slot), *slot = take(size);
      else *slot = realloc(*slot, size);
      memset(*slot, 'a' + below(26), size - 1), (*slot)[size - 1] = 0;
      insert(&tree, *slot);
      joined = realloc(joined, length + size), cursor = joined + length;
      length += stpcpy(cursor, *slot) - cursor;
    }
    qsort(slots, 12, sizeof *slots, by_text);
    release(tree);
  }
  char *roomy = malloc(5), *aligned = aligned_alloc(256, 256), *own = sbrk(65536);
  memset(roomy, 1, malloc_usable_size(roomy)), memset(aligned, 2, 256), own[0] = own[65535] = 3;
  FILE *text = fmemopen(joined, length, "r");
  while (getdelim(&line, &room, 'e', text) > 0) length += strlen(line);
  fclose(text), free(line), free(joined), free(malloc(0)), free(NULL);
  printf("%zu %p %p\n", length, roomy, aligned);
}
