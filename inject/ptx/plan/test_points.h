// Chooses where to put the branches that test stored values. nvcc leaves `mul` and `add` for ptxas
// to fuse, and a branch between the two could turn one rounding into two. So a store's test is put
// at the first point of its basic block at which no such product is still to be used.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_TEST_POINTS_H
#define FIRSTNAN_INJECT_PTX_PLAN_TEST_POINTS_H

#include "inject/ptx/plan/probes.h"

// Returns, for each probed store, the index of the statement that its test goes before. That may be
// one past the last. The result and `probes` are both indexed by statement.
size_t *test_points_choose(Job *job, const Function *function, Probe *const *probes);

// Whether a changed loop adds a product from its previous round. No test point is safe there: ptxas
// fuses the two where it unrolls the loop, and probes change how far it unrolls. `is_changed` tells
// which of the tree's statements get code added.
bool test_points_meet_carried_product(Job *job, const CallTree *tree, const bool *is_changed,
                                      const bool *in_loop);

#endif
