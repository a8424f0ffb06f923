// Makes the graph that runs in place of the program's: the same nodes and edges, with twins for
// kernels and scans between them. A scan follows only what its op follows or is, and holds up only
// what waited for that op, so branches stay as free as they were.
#ifndef FIRSTNAN_INJECT_GRAPHS_SHADOW_H
#define FIRSTNAN_INJECT_GRAPHS_SHADOW_H

#include "inject/graphs/node_checks.h"

// The model has no refusal, and the checker's context is current. The caller destroys the graph.
CUresult shadow_build(CUgraph *graph, Replay *replay, const Model *model, NodeChecker *checker);

// The replay of a graph that runs as it is. False when memory runs out.
bool shadow_list_unchecked(Replay *replay, const Model *model, const char *reason);

#endif
