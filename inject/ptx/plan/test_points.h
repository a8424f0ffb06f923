// Where the branches go that test stored values. nvcc leaves `mul` and `add` for ptxas to fuse, and
// a branch between the two could make one rounding into two. So a store's test waits for the first
// point of its block at which no such product is still to be used.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_TEST_POINTS_H
#define FIRSTNAN_INJECT_PTX_PLAN_TEST_POINTS_H

#include "inject/ptx/plan/probes.h"

// For each statement that is a probed store, the statement that its test goes before. That may be
// one past the last. `probes` is by statement too.
size_t *test_points_choose(Job *job, const Routine *routine, Probe *const *probes);

// No point is safe for a product that the next round of a loop adds: ptxas fuses the two where it
// unrolls the loop, and probes change how far it does. `is_changed` tells which of the tree's
// statements get code added.
bool test_points_meet_carried_product(Job *job, const CallTree *tree, const bool *is_changed,
                                      const bool *in_loop);

#endif
