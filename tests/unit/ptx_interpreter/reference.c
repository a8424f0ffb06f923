// Positive patterns rise with their values, so bisection finds a value's neighbours.
#include "tests/unit/ptx_interpreter/reference.h"

#include <math.h>

const Format F64 = {64, 52, 0x7fefffffffffffff, true};
const Format F32 = {32, 23, 0x7f7fffff, true};
const Format F16 = {16, 10, 0x7bff, true};
const Format BF16 = {16, 7, 0x7f7f, true};
const Format E4M3 = {8, 3, 0x7e, false};
const Format E5M2 = {8, 2, 0x7b, true};

static uint64_t sign_of(Format format) {
    return UINT64_C(1) << (format.bits - 1);
}

// Goes on past the largest finite value as if there were more.
static double magnitude_of(Format format, uint64_t bits) {
    int bias = (1 << (format.bits - format.fraction_bits - 2)) - 1;
    int exponent = (int)(bits >> format.fraction_bits);
    uint64_t one = UINT64_C(1) << format.fraction_bits;
    return ldexp((double)(bits % one + (exponent ? one : 0)),
                 (exponent ? exponent : 1) - bias - format.fraction_bits);
}

double reference_value(Format format, uint64_t bits) {
    uint64_t magnitude = bits % sign_of(format);
    double value = magnitude_of(format, magnitude);
    if (magnitude > format.largest) {
        value = format.has_infinity && magnitude == format.largest + 1 ? INFINITY : NAN;
    }
    return bits & sign_of(format) ? -value : value;
}

static uint64_t round_magnitude(Format format, Exact value, bool to_nearest, bool upward) {
    uint64_t below = 0;
    uint64_t above = format.largest + 1;
    while (above - below > 1) {
        uint64_t middle = below + (above - below) / 2;
        *(magnitude_of(format, middle) <= value ? &below : &above) = middle;
    }
    Exact low = magnitude_of(format, below);
    Exact halfway = (low + magnitude_of(format, above)) / 2;
    if (to_nearest) {
        upward = value > halfway || (value == halfway && below % 2 == 1);
    }
    return (upward && value > low) || value == INFINITY ? above : below;
}

uint64_t reference_round(Format format, Exact value, Direction direction) {
    if (isnan((double)value)) {
        return sign_of(format) - 1;
    }
    bool negative = signbit((double)value);
    uint64_t bits = round_magnitude(format, negative ? -value : value, direction == 'n',
                                    direction == (negative ? 'm' : 'p'));
    return negative ? bits | sign_of(format) : bits;
}

uint64_t reference_round_finite(Format format, Exact value) {
    Exact largest = magnitude_of(format, format.largest);
    return reference_round(format,
                           value > largest ? largest : (value < -largest ? -largest : value), 'n');
}
