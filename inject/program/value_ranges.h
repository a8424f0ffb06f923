// Turns a tally of an operand's values, made on the device or on the host, into the tracker's
// terms.
#ifndef FIRSTNAN_INJECT_PROGRAM_VALUE_RANGES_H
#define FIRSTNAN_INJECT_PROGRAM_VALUE_RANGES_H

#include "kernels/record.h"
#include "reports/diagnosis/observations.h"

static inline RangeKind range_kind(IntegerType integer) {
    if (integer.bits == 0) {
        return RANGE_OF_FLOATS;
    }
    return integer.is_unsigned ? RANGE_OF_UNSIGNED : RANGE_OF_SIGNED;
}

static inline unsigned scalar_bytes(FloatFormat format, IntegerType integer) {
    return integer.bits ? integer.bits / 8U : format_scalar_bytes(format);
}

ValueRange range_of_detail(const Operand *operand, const ProbeDetail *detail, uint64_t call);

// Takes a tally of part of the input, which can only show that the input is bad.
void input_take_sample(InputResult *input, const RangeTally *tally);

// Takes a tally of the whole input, which gives its state and its range in that call.
void input_take_range(InputResult *input, const RangeTally *tally, uint64_t call);

#endif
