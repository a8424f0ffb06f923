#include "inject/program/value_ranges.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#include "reports/model/float_format.h"

static ValueRange range_of(Operand operand, const uint64_t *bits, size_t count) {
    RangeRules rules = range_rules(range_kind(operand.integer), operand.dtype,
                                   scalar_bytes(operand.dtype, operand.integer));
    RangeTally tally = {0};
    for (size_t i = 0; i < count; i++) {
        range_add(&tally, rules, bits[i], i);
    }
    InputResult input = {.operand = operand};
    input_take_range(&input, &tally, 1);
    return input.detail.range;
}

Test(ranges, of_random_floats_agree_with_their_values) {
    unsigned seed = 7;
    for (int trial = 0; trial < 2000; trial++) {
        FloatFormat format = rand_r(&seed) % FORMAT_COUNT;
        uint64_t bits[3];
        double min = INFINITY, max = -INFINITY;
        for (size_t i = 0; i < 3; i++) {
            uint64_t random = (uint64_t)rand_r(&seed) * UINT64_C(0x9e3779b97f4a7c15);
            bits[i] = random >> (64 - 8 * format_scalar_bytes(format));
            double value = format_decode(format, bits[i]);
            min = isfinite(value) ? fmin(min, value) : min;
            max = isfinite(value) ? fmax(max, value) : max;
        }
        ValueRange range = range_of((Operand){.dtype = format}, bits, 3);
        cr_assert(range.min == min && range.max == max, "trial %d", trial);
    }
}

Test(ranges, of_integers_keep_their_sign) {
    ValueRange range = range_of((Operand){.integer = {8, false}}, (uint64_t[]){0x80, 0x7f, 0}, 3);
    cr_assert(range.min == -128 && range.max == 127 && range.zeros == 1);
    range = range_of((Operand){.integer = {16, true}}, (uint64_t[]){0xffff, 3}, 2);
    cr_assert(range.min == 3 && range.max == 65535 && range.nonfinite == 0);
    range = range_of((Operand){.integer = {64, false}}, (uint64_t[]){UINT64_MAX, 9}, 2);
    cr_assert(range.min == -1 && range.max == 9);
}
