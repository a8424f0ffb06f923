// A sentinel is a float argument, or a literal that is not finite in the kernel's narrowest output,
// which is used without regard to the floats being transformed: a mask, or a fill value. This finds
// the values that may hold one.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_SENTINELS_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_SENTINELS_H

#include "inject/ptx/explain/lineage.h"

typedef struct {
    const Pedigree *pedigree;
    double limit; // the narrowest output's largest value, or infinity if that is f32's or more
} Sentinels;

// Sets TRAIT_SENTINEL and TRAIT_PICKED.
void sentinels_find(const Pedigree *pedigree, const Twin *twin, Sentinels *sentinels);

// Whether the instruction may pass a sentinel on from this term of this operand.
bool sentinels_pass(const Sentinels *sentinels, const Action *action, size_t operand,
                    const Term *term);

// Whether the term is never more than a literal or an argument, chosen without regard.
bool sentinels_is_fixed(const Sentinels *sentinels, const Instance *instance, const Term *term);

// Whether it loads an argument of the kernel, without regard.
bool sentinels_load_argument(const Sentinels *sentinels, const Action *action);

// Whether it multiplies a flag by a sentinel, as in `x + (1 - mask) * -1e9f`.
bool sentinels_scale_flag(const Sentinels *sentinels, const Action *action);

#endif
