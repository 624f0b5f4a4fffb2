#include "stock.h"

namespace shop {

enum class Payment : unsigned char { Cash = 1, Card, Voucher = 255 };

struct Uncopyable {};

struct Offer {
    virtual int price(int full) const { return full; }
    int code = 0;
    bool active = true;
};

struct Discount : Offer {
    int price(int full) const override { return full - full * percent / 100; }
    char percent = 10;  // lies in the tail padding of Offer
};

template <class T, int Capacity> class Queue : Uncopyable {
public:
    void push(const T &value) { slots[used++ % Capacity] = value; }
    const T &front() const { return slots[0]; }

private:
    unsigned char used = 0;
    T slots[Capacity] = {};
};

struct Till {
    int sell(item &sold, const Offer &offer);

    Payment payment = Payment::Cash;
    Queue<place_t, 3> waiting;
    int (Offer::*rule)(int) const = &Offer::price;
    static int opened;
};

int Till::opened;
Till till;
Discount spring_sale;

__attribute__((noipa)) int Till::sell(item &sold, const Offer &offer) {
    int due = (offer.*rule)(static_cast<int>(sold.price * 100));
    waiting.push({sold.shelf, due});
    if (--sold.count == 0)
        restock(&sold, ++opened);
    return due + walking_distance(waiting.front(), {0, 0});
}

}  // namespace shop

// No C library is linked in, so the program starts here and leaves by a system call.
extern "C" [[noreturn]] void _start() {
    int takings = 0;
    for (int customer = 0; customer < 5; customer++)
        takings += shop::till.sell(store.items[customer % 2], shop::spring_sale);
    asm volatile("syscall" : : "a"(60), "D"(takings == 0));
    __builtin_unreachable();
}
