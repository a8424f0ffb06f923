// Builds the shadow, which is the graph that runs in place of the program's. It has the same nodes
// and edges, with twins in place of kernels and with scans between nodes. A scan waits only for its
// op or for what its op waits for, and delays only what waited for that op. So independent branches
// stay independent.
#ifndef FIRSTNAN_INJECT_GRAPHS_SHADOW_H
#define FIRSTNAN_INJECT_GRAPHS_SHADOW_H

#include "inject/graphs/node_checks.h"

// The model must have no refusal, and the checker's context must be current. The caller destroys
// the graph.
CUresult shadow_build(CUgraph *graph, Replay *replay, const Model *model, NodeChecker *checker);

// Lists the ops of a graph that runs without a shadow, all as unchecked. Returns false when memory
// runs out.
bool shadow_list_unchecked(Replay *replay, const Model *model, const char *reason);

#endif
