// Converts between doubles and every narrower float format, in every rounding mode. The code has
// no loops and no tables, so that it vectorises.
#ifndef FIRSTNAN_SIM_PTX_REALS_H
#define FIRSTNAN_SIM_PTX_REALS_H

#include "tests/sim/ptx/base/types.h"

#include <math.h>

// In the order of PTX's .rn, .rz, .rm, .rp and .rna.
typedef enum {
    ROUND_NEAREST_EVEN,
    ROUND_TO_ZERO,
    ROUND_DOWN,
    ROUND_UP,
    ROUND_NEAREST_AWAY
} Rounding;

enum {
    F64_MANTISSA = 52,
    F64_BIAS = 1023
};

typedef union {
    float value;
    uint32_t bits;
} Single;

typedef union {
    double value;
    uint64_t bits;
} Double;

INLINE float f32_value(uint64_t bits) {
    return (Single){.bits = (uint32_t)bits}.value;
}

INLINE uint32_t f32_bits(float value) {
    return (Single){.value = value}.bits;
}

INLINE double f64_value(uint64_t bits) {
    return (Double){.bits = bits}.value;
}

INLINE uint64_t f64_bits(double value) {
    return (Double){.value = value}.bits;
}

// The NaN that NVIDIA's GPUs make: every bit but the sign.
INLINE uint64_t real_nan(Type type) {
    return type_top_bit(type) - 1;
}

// E4M3 spends its top exponent on finite values and one NaN.
INLINE bool real_lacks_infinity(Type type) {
    return type.mantissa == 3;
}

INLINE uint64_t real_infinity(Type type) {
    uint64_t fraction = (UINT64_C(1) << type.mantissa) - 1;
    return real_nan(type) - fraction * !real_lacks_infinity(type);
}

INLINE uint64_t real_bias(Type type) {
    return (UINT64_C(1) << (type.bits - type.mantissa - 2)) - 1;
}

// Turns a subnormal into a zero of the same sign, if `wanted`.
INLINE uint64_t real_flush(Type type, uint64_t bits, bool wanted) {
    uint64_t smallest_kept = (uint64_t)wanted << type.mantissa;
    return (bits & real_nan(type)) < smallest_kept ? bits & type_top_bit(type) : bits;
}

// For every format but f64 itself.
INLINE double real_widen(Type type, uint64_t bits) {
    uint64_t magnitude = bits & real_nan(type);
    uint64_t sign = bits >> (type.bits - 1) << 63;
    double rebias = f64_value((F64_BIAS + F64_BIAS - real_bias(type)) << F64_MANTISSA);
    uint64_t wide = f64_bits(f64_value(magnitude << (F64_MANTISSA - type.mantissa)) * rebias);
    uint64_t first_nan = real_infinity(type) + !real_lacks_infinity(type);
    wide = magnitude == real_infinity(type) ? f64_bits(INFINITY) : wide;
    wide = magnitude >= first_nan ? f64_bits(NAN) : wide;
    return f64_value(wide | sign);
}

// For every format but f64 itself. With `stay_finite`, what overflows becomes the largest value.
INLINE uint64_t real_narrow(Type type, double value, Rounding rounding, bool stay_finite) {
    uint64_t negative = f64_bits(value) >> 63;
    uint64_t magnitude = f64_bits(value) & INT64_MAX;
    int64_t exponent = (int64_t)(magnitude >> F64_MANTISSA);
    uint64_t significand = magnitude & low_bits(F64_MANTISSA);
    significand |= exponent ? UINT64_C(1) << F64_MANTISSA : 0;

    // Below the smallest normal exponent, each step down costs one more bit.
    int64_t above_smallest = exponent - (int64_t)(F64_BIAS + 1 - real_bias(type));
    int64_t dropped = F64_MANTISSA - type.mantissa - (above_smallest < 0 ? above_smallest : 0);
    dropped = dropped > 62 ? 62 : dropped;
    uint64_t dropped_mask = (uint64_t)INT64_MAX >> (63 - dropped);

    // All ones or all zeros.
    uint64_t to_even = 0 - (uint64_t)(rounding == ROUND_NEAREST_EVEN);
    uint64_t nearest = to_even | (0 - (uint64_t)(rounding == ROUND_NEAREST_AWAY));
    uint64_t outward = ((negative - 1) & (0 - (uint64_t)(rounding == ROUND_UP))) |
                       ((0 - negative) & (0 - (uint64_t)(rounding == ROUND_DOWN)));

    uint64_t tie_goes_up = ((significand >> dropped) | ~to_even) & 1;
    uint64_t increment = (nearest & ((dropped_mask >> 1) + tie_goes_up)) | (outward & dropped_mask);
    uint64_t bits = (uint64_t)(above_smallest > 0 ? above_smallest : 0) << type.mantissa;
    bits += (significand + increment) >> dropped;

    uint64_t reaches_infinity = magnitude == f64_bits(INFINITY) ? 1 : (nearest | outward) & 1;
    uint64_t limit = real_infinity(type) - 1 + (reaches_infinity & !stay_finite);
    bits = (bits > limit ? limit : bits) | negative << (type.bits - 1);
    return magnitude > f64_bits(INFINITY) ? real_nan(type) : bits;
}

INLINE double real_value(Type type, uint64_t bits) {
    return type.bits == 64 ? f64_value(bits) : real_widen(type, bits);
}

// The sum, with its last bit set if it is inexact. Rounding that to a narrower format gives what
// rounding the exact sum would.
INLINE double real_sticky_sum(double a, double b) {
    double sum = a + b;
    double b_taken = sum - a;
    double error = (a - (sum - b_taken)) + (b - b_taken);
    uint64_t too_large = (f64_bits(error) ^ f64_bits(sum)) >> 63;
    return fabs(error) > 0 ? f64_value((f64_bits(sum) - too_large) | 1) : sum;
}

// .sat: clamps to [0, 1], and NaN to 0.
INLINE double real_saturate(double value) {
    double capped = value > 1 ? 1 : value;
    return capped > 0 ? capped : 0;
}

// .relu: clamps at 0, and keeps NaN.
INLINE double real_rectify(double value) {
    return value <= 0 ? 0 : value;
}

// min and max ignore one NaN, and put -0 below +0.
INLINE double real_minimum(double a, double b) {
    double smaller = a == b ? f64_value(f64_bits(a) | f64_bits(b)) : (a < b ? a : b);
    return isnan(b) ? a : smaller;
}

INLINE double real_maximum(double a, double b) {
    return -real_minimum(-a, -b);
}

#endif
