// Finds where threads leave a function. Each such place hands in its totals by itself. If they all
// met at one, ptxas would make a thread that leaves early wait there for the rest of its warp,
// which may be at a barrier that counts on it to have gone. Only where threads never wait for each
// other is there one place for all.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_EXITS_H
#define FIRSTNAN_INJECT_PTX_PLAN_EXITS_H

#include "inject/ptx/plan/probes.h"

typedef enum {
    EXIT_NONE,
    EXIT_EMPTY_HANDED, // no probe can have run yet
    EXIT_WITH_TOTALS
} ExitKind;

// How a block's threads come to raise each peak with one atomic.
typedef enum {
    GATHER_NOWHERE,    // they do not, and each warp raises it
    GATHER_AT_BARRIER, // they wait for each other as they end
    GATHER_AT_DESK     // see write/desk.h
} Gathering;

// `can_vote` is as in an Emitter.
Gathering exits_choose_gathering(const ProbePlan *plan, bool can_vote);

// By statement. A branch to a `ret` is an exit too. There are none in a function without probes,
// unless it has a desk: then all from `opening` on are EXIT_WITH_TOTALS. That is NULL for none.
ExitKind *exits_find(Job *job, const Routine *routine, Probe *const *probes,
                     const Statement *opening);

// The statement before which a kernel opens its desk: behind the early exits of its first straight
// stretch, so that those stay as they are. It may be one past the last.
const Statement *exits_find_opening(Job *job, const Routine *routine, Probe *const *probes);

#endif
