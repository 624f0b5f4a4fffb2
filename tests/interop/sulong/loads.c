/* One load of each kind, at any offset, through a pointer to a foreign object. */
#include <graalvm/llvm/polyglot.h>
#include <stdint.h>

struct pt { int x, y; };
struct shape {
    char tag;
    double w;
    struct pt pts[3];
    unsigned char raw[6];
    struct shape *next;
    unsigned a : 3, b : 5;
    enum { A, B } e;
};
POLYGLOT_DECLARE_STRUCT(shape)

void *as(int type, void *object) {
    switch (type) {
    case 0: return object;
    case 1: return polyglot_as_i8_array(object);
    case 2: return polyglot_as_i16_array(object);
    case 3: return polyglot_as_i32_array(object);
    case 4: return polyglot_as_i64_array(object);
    case 5: return polyglot_as_float_array(object);
    case 6: return polyglot_as_double_array(object);
    default: return polyglot_as_shape(object);
    }
}

#define LOAD(name, T) \
    T name(int type, void *object, long offset) { return *(T *)((char *)as(type, object) + offset); }
LOAD(i8, int8_t)
LOAD(i16, int16_t)
LOAD(i32, int32_t)
LOAD(i64, int64_t)
LOAD(f32, float)
LOAD(f64, double)
