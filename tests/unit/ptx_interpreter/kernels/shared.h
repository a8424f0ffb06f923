// What the kernels and the tests that launch them agree on.
#ifndef FIRSTNAN_TESTS_PTX_KERNELS_SHARED_H
#define FIRSTNAN_TESTS_PTX_KERNELS_SHARED_H

typedef struct {
    int values[5];
    char tag;
} Record;

// What one thread learns from the others.
typedef struct {
    int down;
    int up_in_eights;
    int from_third;
    unsigned ballot;
    unsigned equal_lanes;
    int odd_lanes_sum;
    int tile_sum;
    int coalesced_rank;
    int block_count;
} Findings;

enum {
    SORT_THREADS = 96,
    SORT_ITEMS = 2,
    TILE = 16
};

// Each function, as a call on x and y, with the ulps that it may be off by in float and in double.
#define MATH_FUNCTIONS(X)                                                                          \
    X(sin(x), 2, 2);                                                                               \
    X(cos(x), 2, 2);                                                                               \
    X(tan(x), 4, 2);                                                                               \
    X(sin(x * 0x1p60F), 2, 2);                                                                     \
    X(asin(x), 4, 2);                                                                              \
    X(acos(x), 3, 2);                                                                              \
    X(atan(x), 2, 2);                                                                              \
    X(atan2(x, y), 3, 2);                                                                          \
    X(sinh(x), 3, 2);                                                                              \
    X(cosh(x), 2, 1);                                                                              \
    X(tanh(x), 2, 1);                                                                              \
    X(asinh(x), 3, 3);                                                                             \
    X(acosh(x), 4, 3);                                                                             \
    X(atanh(x), 3, 2);                                                                             \
    X(exp(x), 2, 1);                                                                               \
    X(exp2(x), 2, 1);                                                                              \
    X(exp10(x), 2, 1);                                                                             \
    X(expm1(x), 1, 1);                                                                             \
    X(log(x), 1, 1);                                                                               \
    X(log2(x), 1, 1);                                                                              \
    X(log10(x), 2, 1);                                                                             \
    X(log1p(x), 1, 1);                                                                             \
    X(pow(x, y), 4, 2);                                                                            \
    X(sqrt(x), 0, 0);                                                                              \
    X(cbrt(x), 1, 1);                                                                              \
    X(hypot(x, y), 3, 2);                                                                          \
    X(erf(x), 2, 2);                                                                               \
    X(erfc(x), 4, 5);                                                                              \
    X(tgamma(x), 11, 10);                                                                          \
    X(lgamma(fabs(x)), 6, 4);                                                                      \
    X(fmod(x, y), 0, 0);                                                                           \
    X(remainder(x, y), 0, 0);                                                                      \
    X(fdim(x, y), 0, 0);                                                                           \
    X(logb(x), 0, 0);                                                                              \
    X(round(x), 0, 0);                                                                             \
    X(rint(x), 0, 0);                                                                              \
    X(ceil(x), 0, 0);                                                                              \
    X(ldexp(x, 9), 0, 0)

#endif
