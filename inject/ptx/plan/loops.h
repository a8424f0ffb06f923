// Finds a kernel's loops, and tells whether one of them may wait for another block.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_LOOPS_H
#define FIRSTNAN_INJECT_PTX_PLAN_LOOPS_H

#include "inject/ptx/plan/probes.h"

// Returns, for each of the tree's statements, whether a thread may run it more than once.
const bool *loops_find(Job *job, const CallTree *tree);

// Whether the kernel may wait for another block, as a hand-made grid barrier or a lock does. Such a
// kernel can hang if its twin has fewer blocks resident at once.
bool loops_may_spin(const ProbePlan *plan, const bool *in_loop);

#endif
