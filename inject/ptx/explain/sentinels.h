// A sentinel is a value that a program stores on purpose, such as a mask or a fill value. It is a
// float argument, or a literal that is not finite in the kernel's smallest output format, and it is
// not data-dependent (see lineage.h). This file finds the values that may hold one.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_SENTINELS_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_SENTINELS_H

#include "inject/ptx/explain/lineage.h"

typedef struct {
    const Lineages *lineages;
    double limit; // the largest value of the smallest output format; infinity from f32 up
} Sentinels;

// Sets LINEAGE_SENTINEL, LINEAGE_PICKED and LINEAGE_MASKED.
void sentinels_find(const Lineages *lineages, const Twin *twin, Sentinels *sentinels);

// Whether the instruction may pass a sentinel on from this term of this operand.
bool sentinels_pass(const Sentinels *sentinels, const Action *action, size_t operand,
                    const Term *term);

// Whether the term is always a literal or an argument, and is not data-dependent.
bool sentinels_is_fixed(const Sentinels *sentinels, const Instance *instance, const Term *term);

// Whether the instruction loads one of the kernel's arguments, whatever the data are.
bool sentinels_load_argument(const Sentinels *sentinels, const Action *action);

// Whether the instruction multiplies a flag by a sentinel, as in `x + (1 - mask) * -1e9f`.
bool sentinels_scale_flag(const Sentinels *sentinels, const Action *action);

#endif
