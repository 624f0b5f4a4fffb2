#include "stock.h"

struct store store = {
    .items = {{.grade = 'A', .price = 2.5, .count = 3, .label = "tea", .next = &store.items[1]},
              {.grade = 'B', .price = 9.0, .count = 40, .label = "honey"}},
};

static const int reserve = 12;
static volatile int ledger;

__attribute__((noipa)) void record(int amount) { ledger += amount; }

static inline int round_to_boxes(int count) {
    int boxes = (count + 5) / 6;
    record(boxes);
    return boxes * 6;
}

static inline int shortfall(const struct item *item, int wanted) {
    int missing = wanted + reserve - item->count;
    return missing > 0 ? round_to_boxes(missing) : 0;
}

int restock(struct item *first, int wanted) {
    static int deliveries;
    int ordered = 0;
    for (struct item *item = first; item; item = item->next) {
        int amount = shortfall(item, wanted);
        item->count += amount;
        ordered += amount;
    }
    record(++deliveries);
    return ordered;
}

int walking_distance(place_t from, place_t to) {
    from.row -= to.row;
    record(from.row);
    from.column -= to.column;
    record(from.column);
    return from.row * from.row + from.column * from.column;
}
