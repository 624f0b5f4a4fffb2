/* The stock room of a small shop. -DREVISED reorders struct item to close its holes. */
#ifndef STOCK_H
#define STOCK_H

#ifdef __cplusplus
extern "C" {
#endif

enum state { STATE_RECALLED = -1, STATE_ON_SHELF, STATE_RESERVED, STATE_SOLD_OUT = 200 };

struct handling {
    unsigned fragile : 1;
    unsigned chilled : 1;
    unsigned aisle : 6;
    signed lowest_celsius : 7;
};

struct item {
#ifdef REVISED
    double price;
    struct item *next;
    const char *label;
    long count;
    enum state state;
    struct handling handling;
    short shelf;
    char grade;
    char taxed;
    int supplier;
#else
    char grade;
    double price;
    short shelf;
    int count;
    char taxed;
    struct item *next;
    enum state state;
    const char *label;
    struct handling handling;
#endif
};

typedef struct {
    int row, column;
} place_t;

struct store {
    struct item items[4];
    int grid[2][3];
    int (*busiest_row)[3];
    void (*on_empty)(struct item *, const char *, ...);
    union {
        unsigned word;
        unsigned char bytes[4];
    } status;
    volatile unsigned *const door_register;
};

extern struct store store;

int restock(struct item *first, int wanted);
int walking_distance(place_t from, place_t to);
void record(int amount);

#ifdef __cplusplus
}
#endif
#endif
