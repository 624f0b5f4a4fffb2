#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>
namespace shop {
struct Price {
    int *cents;
    explicit operator long() const { return *cents; }
    bool operator<(const Price &other) const { return long(*this) < long(other); }
};
template <class T> struct Shelf {
    std::vector<T> items;
    Shelf &operator<<(std::function<void()> then) {
        std::sort(items.begin(), items.end(), [](const auto &a, const auto &b) { return a < b; });
        then();
        return *this;
    }
    ~Shelf() { *this << [] {}; }
};
}
int *volatile nowhere;
static std::string stock(std::map<int, std::string> &names, int count) {
    shop::Shelf<shop::Price> shelf{{{&count}, {nowhere}}};
    return names[count];
}
int main(int argc, char **) {
    std::map<int, std::string> names;
    std::function<std::string(int)> ask = [&](int count) { return stock(names, count) + "!"; };
    return ask(argc).size();
}
