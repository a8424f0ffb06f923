// Works out, for every value of a kernel, which floats it is made from and by what kind of
// instructions, and whether the choice of it had regard to the floats that the kernel transforms.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_LINEAGE_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_LINEAGE_H

#include "inject/ptx/flow/definitions.h"
#include "inject/ptx/plan/probes.h"

// Lineage.sources. Arguments share their bits, and so do conversions from integers.
enum {
    SOURCE_INPUTS = TWIN_UNSEEN_SOURCE - 1,
    SOURCE_UNSEEN = TWIN_UNSEEN_SOURCE,
    SOURCE_FIRST_ARGUMENT = SOURCE_UNSEEN << 1,
    SOURCE_ARGUMENT_BITS = 8,
    SOURCE_FIRST_CONVERSION = SOURCE_FIRST_ARGUMENT << SOURCE_ARGUMENT_BITS,
    SOURCE_CONVERSION_BITS = 6,
    SOURCE_ARGUMENTS = SOURCE_FIRST_CONVERSION - SOURCE_FIRST_ARGUMENT
};

// Lineage.traits
enum {
    TRAIT_VARIABLE = 1 << 0, // it may be more than a literal or an argument, moved or converted
    TRAIT_ALTERED = 1 << 1,  // by arithmetic on floats
    TRAIT_NARROWED = 1 << 2,
    TRAIT_MAY_OVERFLOW = 1 << 3,
    TRAIT_FOREIGN = 1 << 4,  // it may come from another thread
    TRAIT_REGARDS = 1 << 5,  // it depends on a test of the floats that are transformed
    TRAIT_EQUALITY = 1 << 6, // it depends on whether two floats are equal
    TRAIT_POLE = 1 << 7,     // see poles.h
    TRAITS_DERIVED = (1 << 8) - 1,

    // These last only while a value is passed on as it is, or as sentinels.h says.
    TRAIT_NEG_INF_LITERAL = 1 << 8,
    TRAIT_POS_INF_LITERAL = 1 << 9,
    TRAIT_SENTINEL = 1 << 10,
    TRAIT_PICKED = 1 << 11 // a sentinel that is a literal, or was one of two alternatives
};

typedef struct {
    Analysis *analysis;
    Definitions definitions;
    FlowNode **controls;
} Pedigree;

void lineage_trace(Analysis *analysis, const ProbePlan *plan, const Twin *twin, Pedigree *pedigree);

// Nothing, unless the term is a register.
Lineage lineage_of(const Pedigree *pedigree, const Instance *instance, const Term *term);

// Of all that an instruction writes to registers or to memory.
Lineage lineage_of_results(const Pedigree *pedigree, const Action *action);
void lineage_add_to_results(const Pedigree *pedigree, const Action *action, Lineage lineage);
void lineage_pass_to_results(const Pedigree *pedigree, const Action *action, const Term *from,
                             Lineage mask);

// The traits of what decides whether the instruction runs, and what it selects.
uint32_t lineage_of_choice(const Pedigree *pedigree, const Action *action);

// Whether it loads a kernel's argument; and whether that element is used as a float.
bool lineage_loads_argument(const Pedigree *pedigree, const Action *action);
bool lineage_is_used_as_float(const FlowNode *element);

#endif
