// Uses the sample's C functions from a second unit, with no library, so that it links for any system.
#include "stock.h"

namespace shop {

struct Offer {
    virtual int price(int full) const { return full; }
    char code = 0;
    double weight = 1;
};

template <class T> struct Pair {
    __attribute__((noinline)) T sum() const { return first + second; }
    T first, second;
};

Offer offer;
Pair<int> pair = {3, 4};
static long long takings;

__attribute__((noinline)) int sell(item &sold, const Offer &offer) {
    takings += offer.price(sold.count);
    return restock(&sold, pair.sum()) + static_cast<int>(takings);
}

}  // namespace shop

int never_called(int count) { return shop::pair.first * count; }

extern "C" {
// Compilers for Windows expect these from the C library.
int _fltused;
void __main() {}
}

extern "C" int main() { return shop::sell(store.items[0], shop::offer) + walking_distance({1, 2}, {3, 4}); }
