// How two values stand to each other. A comparison is the set of relations that it accepts.
#ifndef FIRSTNAN_SIM_PTX_RELATION_H
#define FIRSTNAN_SIM_PTX_RELATION_H

#include "tests/sim/ptx/base/types.h"

enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8
};

// The comparisons, placed so that each one's position, counted from 1, is the set that it accepts.
#define ORDERED_COMPARISONS "lt eq le gt ne ge"
#define FLOAT_COMPARISONS ORDERED_COMPARISONS " num nan ltu equ leu gtu neu geu"
#define UNSIGNED_COMPARISONS "lo - ls hi - hs"

#define RELATION(a, b) ((a) < (b) ? LESS : (a) == (b) ? EQUAL : (a) > (b) ? GREATER : UNORDERED)

#endif
