// A pole makes Inf from a finite value without overflowing. It is a division by zero, rsqrt(0) or
// log(0), or a data-dependent literal Inf, which is how the math library implements those.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_POLES_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_POLES_H

#include "inject/ptx/explain/lineage.h"

// A pole check is a register that shows, when a store is tested, whether the stored value may have
// come from a pole.
typedef struct {
    const Term *term;
    FloatFormat format; // f32 or f64
    bool is_divisor;    // a divisor shows a pole by being zero, any other by not being finite
} PoleCheck;

enum {
    MAX_POLE_CHECKS = 8
};

typedef struct {
    size_t count;
    PoleCheck items[MAX_POLE_CHECKS];
} PoleChecks;

// Sets LINEAGE_POLE, and the flags that follow it up to LINEAGE_NONFINITE.
void poles_find(const Lineages *lineages);

// Returns false if some pole that leads to the store cannot be checked.
bool poles_find_checks(const Lineages *lineages, const Action *store, PoleChecks *pole_checks);

#endif
