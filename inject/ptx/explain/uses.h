// Works out what a kernel may do with the values that it loads from global memory, on their way to
// a store. The diagnosis tells from this whether a NaN that vanished was discarded or swallowed.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_USES_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_USES_H

#include "inject/ptx/flow/definitions.h"

enum {
    USES_MAX_SOURCES = 16,
    USES_NO_SOURCE = -1
};

typedef struct {
    Analysis *analysis;
    const Definitions *definitions;
    FlowNode *const *controls;
    uint8_t *handlings;               // what each statement does with each of its operands
    uint64_t loads[USES_MAX_SOURCES]; // the marks of each source's loads
    bool is_settled;                  // if not, every value is taken to have every use
} UseTrace;

// `sources` has a number or USES_NO_SOURCE for each of the tree's statements, and says which loads
// are followed. Call this before any dependence is added, other than those of `controls`.
void uses_trace(UseTrace *trace, const int8_t *sources);

// The result has a bit for each source.
Uses uses_of_store(const UseTrace *trace, const Action *store);

#endif
