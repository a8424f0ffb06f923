#include "inject/program/value_ranges.h"

#include <math.h>

#include "reports/model/float_format.h"

_Static_assert(RANGE_NAN == 1 << VALUE_NAN && RANGE_POS_INF == 1 << VALUE_POS_INF &&
                   RANGE_NEG_INF == 1 << VALUE_NEG_INF,
               "a tally's values are a ValueSet");

// The inverse of range_key.
static double value_of(const Operand *operand, uint64_t key) {
    uint64_t sign = UINT64_C(1) << (8 * scalar_bytes(operand->dtype, operand->integer) - 1);
    switch (range_kind(operand->integer)) {
    case RANGE_OF_UNSIGNED:
        return (double)key;
    case RANGE_OF_SIGNED:
        return (double)(int64_t)(key - sign);
    default:
        return format_decode(operand->dtype, key & sign ? key ^ sign : ~key);
    }
}

void input_take_sample(InputResult *input, const RangeTally *tally) {
    if (tally->nonfinite > 0) {
        input->state = INPUT_BAD;
        input->values = tally->values;
        input->bad_address = ~tally->bad_address_inverted;
    }
}

static ValueRange range_of_tally(const Operand *operand, const RangeTally *tally, uint64_t call) {
    bool has_finite = tally->count > tally->nonfinite;
    return (ValueRange){.call = call,
                        .min = has_finite ? value_of(operand, ~tally->lowest_inverted) : INFINITY,
                        .max = has_finite ? value_of(operand, tally->highest) : -INFINITY,
                        .count = tally->count,
                        .zeros = tally->zeros,
                        .nonfinite = tally->nonfinite};
}

ValueRange range_of_detail(const Operand *operand, const ProbeDetail *detail, uint64_t call) {
    RangeTally tally = {.lowest_inverted = detail->lowest_inverted,
                        .highest = detail->highest,
                        .count = detail->count,
                        .zeros = detail->zeros,
                        .nonfinite = detail->nonfinite};
    return range_of_tally(operand, &tally, call);
}

void input_take_range(InputResult *input, const RangeTally *tally, uint64_t call) {
    input->state = INPUT_FINITE;
    input_take_sample(input, tally);
    input->detail.range = range_of_tally(&input->operand, tally, call);
}
