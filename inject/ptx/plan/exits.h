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

// By statement. A branch to a `ret` is an exit too. There are none in a function without probes.
ExitKind *exits_find(Job *job, const Routine *routine, Probe *const *probes);

// Whether the kernel's threads may wait for their block as they end. It must use no shared memory
// either, since a program may have sized that to the last byte.
bool exits_can_meet(const ProbePlan *plan);

#endif
