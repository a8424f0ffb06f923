// A pole makes Inf from a finite value without overflowing: a division by zero, rsqrt(0), log(0),
// or a literal Inf that is selected with regard to the value, as the math library does for those.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_POLES_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_POLES_H

#include "inject/ptx/explain/lineage.h"

// A register that tells, when a store is tested, whether its value may have come from a pole.
typedef struct {
    const Term *term;
    FloatFormat format; // f32 or f64
    bool is_divisor;    // it tells by being zero; any other by not being finite
} Witness;

enum {
    MAX_WITNESSES = 8
};

typedef struct {
    size_t count;
    Witness items[MAX_WITNESSES];
} Witnesses;

// Sets TRAIT_POLE.
void poles_find(const Pedigree *pedigree);

// False if some pole that leads to the store has no witness.
bool poles_find_witnesses(const Pedigree *pedigree, const Action *store, Witnesses *witnesses);

#endif
