// Where a sentinel and computed values meet, as in `masked ? -INFINITY : x * y`, only the running
// kernel can tell which was stored. So each value on the way from there to the store has a shadow:
// what it would be if all but the sentinels were zero. A stored value that equals its shadow was
// chosen. A kernel that picks no sentinel has no shadows.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_SHADOWS_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_SHADOWS_H

#include "inject/ptx/explain/sentinels.h"

typedef LIST(const Symbol *) ShadowedRegisters;

struct Shadows {
    Sentinels sentinels;
    bool *of_registers;     // for the tree's symbols
    const Action **writers; // for its statements: those that set a shadow
    // For its statements: shadows that end there, since a test with regard decides whether the
    // literal in the register is kept.
    ShadowedRegisters *ended;
    uint32_t *object_ends; // of each private object's shadow in local memory, or 0
    uint32_t local_bytes;
};

void shadows_plan(const Pedigree *pedigree, const ProbePlan *plan, const Twin *twin,
                  Shadows *shadows);

typedef enum {
    SHADOW_ZERO,
    SHADOW_ITSELF,
    SHADOW_REGISTER
} ShadowKind;

// The shadow that an instruction reads for a term of one of its operands.
ShadowKind shadows_of_operand(const Shadows *shadows, const Action *action, size_t operand,
                              const Term *term);

bool shadows_has(const Shadows *shadows, const Instance *instance, const Term *term);

// Where in local memory the shadow of what a load or store moves is kept. False if it has none.
bool shadows_place(const Shadows *shadows, const Transfer *transfer, uint32_t *offset);

#endif
