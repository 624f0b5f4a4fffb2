#include <stdlib.h>
struct node { struct node *next; int weight; };
static inline int weigh(const struct node *node) { return node->weight * 3; }
static int total(const struct node *node, int left) {
    if (left == 0)
        return weigh(node);
    return total(node->next, left - 1) ^ weigh(node) * left >> 1;
}
struct node *volatile first;
static int compare(const void *a, const void *b) {
    return total(first, *(const int *)a + *(const int *)b) > 0;
}
int main(int argc, char **argv) {
    struct node last = {0, argc}, middle = {&last, 2}, head = {&middle, 3};
    int keys[] = {1, 1 + argc};
    first = &head;
    qsort(keys, 2, sizeof *keys, compare);
    return keys[0];
}
