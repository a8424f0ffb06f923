// Finds the instructions that write each register, and each cell of local or parameter memory.
#ifndef FIRSTNAN_INJECT_PTX_FLOW_DEFINITIONS_H
#define FIRSTNAN_INJECT_PTX_FLOW_DEFINITIONS_H

#include "inject/ptx/flow/analysis.h"

// An instruction of one instance.
typedef struct {
    const Instance *instance;
    const Statement *statement;
    size_t position;            // among the tree's statements
    const MemoryFlow *transfer; // if it accesses memory
} Action;

typedef struct Definition {
    const Action *action;
    const struct Definition *earlier; // in the text
} Definition;

// A local variable, a parameter or a result.
typedef struct {
    const Definition *stores;
    uint32_t bytes;         // up to the end of the last byte that is stored
    bool has_unknown_store; // some store's offset in it is not known
} PrivateObject;

typedef struct {
    LIST(Action) actions;
    const Definition **registers; // for the tree's symbols
    PrivateObject *objects;       // by the memory model's numbers; OBJECT_ANY stands for all
    Map cells;
} Definitions;

void definitions_find(const Analysis *analysis, Definitions *definitions);

// Returns the operand that holds the registers which an instruction writes, or NULL.
const Argument *action_results(const Action *action);

// Returns NULL if the term is not a register, or if nothing writes it.
const Definition *definitions_of(const Definitions *definitions, const Instance *instance,
                                 const Term *term);

typedef struct {
    uint32_t object, offset;
} PrivatePlace;

// Returns false unless the transfer surely goes to one place, and the offset of every store to that
// object is known.
bool definitions_place(const Definitions *definitions, const MemoryFlow *transfer,
                       PrivatePlace *place);

// Returns the only store that writes all that a load reads, or NULL.
const Action *definitions_sole_store(const Definitions *definitions, const MemoryFlow *load);

typedef struct {
    const Instance *instance;
    const Term *term;
} Original;

// Finds the term that this one is a plain copy of, through registers and private memory. That may
// be the term itself.
Original definitions_original(const Definitions *definitions, const Instance *instance,
                              const Term *term);

#endif
