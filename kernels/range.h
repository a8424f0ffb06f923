// The signed range of a tensor's values, gathered in the same way on the device and on the host.
#ifndef FIRSTNAN_KERNELS_RANGE_H
#define FIRSTNAN_KERNELS_RANGE_H

#include "kernels/formats.h"

typedef enum {
    RANGE_OF_FLOATS,
    RANGE_OF_SIGNED,
    RANGE_OF_UNSIGNED
} RangeKind;

typedef struct {
    uint64_t sign; // the top bit
    uint64_t first_nonfinite;
    RangeKind kind;
    bool has_inf;
} RangeRules;

enum {
    RANGE_NAN = 1,
    RANGE_POS_INF = 2,
    RANGE_NEG_INF = 4
};

// A tally starts as zeros, so minima are kept inverted.
typedef struct {
    uint64_t lowest_inverted, highest; // keys of the finite values
    uint64_t count, zeros, nonfinite;
    uint64_t bad_address_inverted;
    uint32_t values; // RANGE_NAN and the like
} RangeTally;

HOST_AND_DEVICE RangeRules range_rules(RangeKind kind, FloatFormat format, unsigned bytes) {
    RangeRules rules = {UINT64_C(1) << (8 * bytes - 1), format_first_nonfinite(format), kind,
                        format_has_inf(format)};
    return rules;
}

// Keys sort, as unsigned integers, the way their values do.
HOST_AND_DEVICE uint64_t range_key(RangeRules rules, uint64_t bits) {
    if (rules.kind == RANGE_OF_FLOATS && (bits & rules.sign)) {
        return ~bits & (rules.sign - 1);
    }
    return rules.kind == RANGE_OF_UNSIGNED ? bits : bits ^ rules.sign;
}

HOST_AND_DEVICE void range_raise(uint64_t *largest, uint64_t value) {
    *largest = value > *largest ? value : *largest;
}

HOST_AND_DEVICE void range_add(RangeTally *tally, RangeRules rules, uint64_t bits,
                               uint64_t address) {
    uint64_t magnitude = rules.kind == RANGE_OF_FLOATS ? bits & (rules.sign - 1) : bits;
    tally->count++;
    if (rules.kind == RANGE_OF_FLOATS && magnitude >= rules.first_nonfinite) {
        uint32_t inf = bits == magnitude ? RANGE_POS_INF : RANGE_NEG_INF;
        tally->values |= rules.has_inf && magnitude == rules.first_nonfinite ? inf : +RANGE_NAN;
        tally->nonfinite++;
        range_raise(&tally->bad_address_inverted, ~address);
        return;
    }
    uint64_t key = range_key(rules, bits);
    tally->zeros += magnitude == 0;
    range_raise(&tally->lowest_inverted, ~key);
    range_raise(&tally->highest, key);
}

#endif
