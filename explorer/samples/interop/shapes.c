/* Build line: gcc -c -g -O2 -fdebug-prefix-map=$PWD=. shapes.c */

struct point {
    int x, y;
};

struct shape {
    char tag;
    double w;
    struct point pts[3];
    unsigned char raw[6];
    struct shape *next;
    short tail[];
};

enum channel { LEFT, RIGHT };

struct sample {
    unsigned ready : 1, level : 7, rate : 16;
    _Bool muted;
    enum channel channel;
    union {
        float real;
        long long whole;
    } as;
};

double weigh(struct shape *shape, struct sample *sample) {
    return shape->w * sample->level;
}
