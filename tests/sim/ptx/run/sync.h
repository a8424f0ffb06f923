// Makes threads wait for each other: within a warp at *.sync, and within a block at barriers.
#ifndef FIRSTNAN_SIM_PTX_SYNC_H
#define FIRSTNAN_SIM_PTX_SYNC_H

#include "tests/sim/ptx/machine/machine.h"

void sync_arrive_in_warp(Warp *warp, Strand strand);
void sync_arrive_at_barrier(Warp *warp, Strand strand);

// Threads that have exited are no longer waited for.
void sync_after_exit(Warp *warp);

// For a block in which every thread waits.
_Noreturn void sync_report_deadlock(const Launch *launch, const Block *block);

#endif
