// Finds the statements that a thread may run more than once.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_LOOPS_H
#define FIRSTNAN_INJECT_PTX_PLAN_LOOPS_H

#include "inject/ptx/flow/calls.h"

// For each of the tree's statements.
const bool *loops_find(Job *job, const CallTree *tree);

#endif
