// What a twin will be able to say of a non-finite value that it stores: see WAY_UNCHOSEN and the
// rest in kernels/probe.h.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_STORES_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_STORES_H

#include "inject/ptx/explain/poles.h"
#include "inject/ptx/explain/shadows.h"

struct Explanation {
    const Action *store;
    uint32_t chosen_ways, other_ways;
    Witnesses witnesses; // these add WAY_POLE to the others
    bool may_be_own;     // the others are WAY_OWN if the thread has loaded nothing bad from:
    uint32_t inputs;
};

// Gives each probed store its explanation, the plan its shadows, and each output its sources.
void stores_explain(Analysis *analysis, ProbePlan *plan, Twin *twin);

#endif
