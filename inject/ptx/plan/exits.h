// Finds where threads leave a function. Each exit has its own code to submit the thread's totals.
// If all exits shared that code, ptxas would make a thread that leaves early wait there for the
// rest of its warp, which may be at a barrier that needs the thread to have ended. So exits are
// joined only in kernels whose threads never wait for each other.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_EXITS_H
#define FIRSTNAN_INJECT_PTX_PLAN_EXITS_H

#include "inject/ptx/plan/probes.h"

typedef enum {
    EXIT_NONE,
    EXIT_WITHOUT_TOTALS, // no probe can have run yet
    EXIT_WITH_TOTALS
} ExitKind;

// How a block's threads combine their peaks, so that the block needs only one global atomic for
// each.
typedef enum {
    GATHER_NOWHERE,       // each warp updates the launch's peak by itself
    GATHER_AT_BARRIER,    // the block's threads meet at a barrier before they exit
    GATHER_IN_BLOCK_TALLY // see write/block_tally.h
} Gathering;

// `can_vote` means the same as in an Emitter.
Gathering exits_choose_gathering(const ProbePlan *plan, bool can_vote);

// Returns an ExitKind for each statement. A branch to a `ret` is an exit too. A function without
// probes has no exits, unless it opens a block tally before the statement `opening`. Every exit
// from there on is EXIT_WITH_TOTALS. `opening` is NULL if there is no block tally.
ExitKind *exits_find(Job *job, const Function *function, Probe *const *probes,
                     const Statement *opening);

// Returns the statement before which a kernel opens its block tally, which may be one past the
// last. It follows the early exits at the kernel's start, so that those stay as they are.
const Statement *exits_find_opening(Job *job, const Function *function, Probe *const *probes);

#endif
