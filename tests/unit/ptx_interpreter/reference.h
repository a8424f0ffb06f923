// Float formats from their definitions, with none of the interpreter's bit tricks: a value is a sum
// of powers of two, and rounding is a search among all the values.
#ifndef FIRSTNAN_TESTS_PTX_REFERENCE_H
#define FIRSTNAN_TESTS_PTX_REFERENCE_H

#include <stdbool.h>
#include <stdint.h>

// Wide enough for the product of two doubles.
typedef __float128 Exact;

typedef struct {
    int bits;
    int fraction_bits;
    uint64_t largest; // the pattern of the largest finite value
    bool has_infinity;
} Format;

extern const Format F64, F32, F16, BF16, E4M3, E5M2;

// As PTX spells them: 'n', 'z', 'm' or 'p'.
typedef char Direction;

double reference_value(Format format, uint64_t bits);
uint64_t reference_round(Format format, Exact value, Direction direction);

// To nearest, but never beyond the largest finite value.
uint64_t reference_round_finite(Format format, Exact value);

#endif
