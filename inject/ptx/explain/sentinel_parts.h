// Where a sentinel and computed values meet, as in `masked ? -INFINITY : x * y`, only the running
// kernel can tell which was stored. So the twin keeps a sentinel part for each value between there
// and the store: what the value would be if everything but the sentinels were zero. A stored value
// that equals its sentinel part was chosen on purpose. A kernel that picks no sentinel keeps none.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_SENTINEL_PARTS_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_SENTINEL_PARTS_H

#include "inject/ptx/explain/sentinels.h"

typedef LIST(const Symbol *) RegisterList;

struct SentinelParts {
    Sentinels sentinels;
    bool *of_registers;     // for the tree's symbols
    const Action **writers; // for its statements: those that set a sentinel part
    // For each statement, the registers whose sentinel parts are cleared there, because a test of
    // the data decides whether the literal in the register is kept.
    RegisterList *ended;
    uint32_t *object_ends; // where each private object's part ends in local memory, or 0
    uint32_t local_bytes;
};

void sentinel_parts_plan(const Lineages *lineages, const ProbePlan *plan, const Twin *twin,
                         SentinelParts *parts);

typedef enum {
    PART_ZERO,
    PART_ITSELF,
    PART_REGISTER
} PartKind;

// Returns the sentinel part that an instruction reads for a term of one of its operands.
PartKind sentinel_parts_of_operand(const SentinelParts *parts, const Action *action, size_t operand,
                                   const Term *term);

bool sentinel_parts_has(const SentinelParts *parts, const Instance *instance, const Term *term);

// Finds the offset in local memory of the sentinel part of what a load or store moves. Returns
// false if it has none.
bool sentinel_parts_place(const SentinelParts *parts, const MemoryFlow *transfer, uint32_t *offset);

#endif
