// Finds the inputs that a kernel loads only after it has stored to the same buffer, as a softmax
// does that normalises its own output. A NaN or Inf in such an input may be the kernel's own.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_RELOADS_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_RELOADS_H

#include "inject/ptx/plan/probes.h"

// Sets each output's `reloads`.
void reloads_find(Job *job, const ProbePlan *plan, Twin *twin);

#endif
