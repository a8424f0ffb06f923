// Which loads and stores get a probe, and the output, input and site that each one counts for.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_PROBES_H
#define FIRSTNAN_INJECT_PTX_PLAN_PROBES_H

#include "inject/ptx/flow/analysis.h"

typedef struct {
    bool is_store;
    bool may_miss_global; // a generic address, to be tested as the kernel runs
    FloatFormat format;
    unsigned integer_elements; // a bit for each element of a vector that the probe passes over
    uint32_t operand;          // its place among the outputs or the inputs
    uint32_t site;
} Probe;

typedef struct {
    const Analysis *analysis;
    const Probe **probes; // for the tree's statements; most are NULL
    bool *needs_argument; // for each instance: it or a callee uses the ProbeArgument
    bool last_input_is_mixed;
} ProbePlan;

// Also fills in all of `twin` but its text.
void probes_plan(Job *job, Analysis *analysis, ProbePlan *plan, Twin *twin);

#endif
