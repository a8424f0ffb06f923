// What the calls on graphs, on their nodes and on executable graphs share.
#ifndef FIRSTNAN_SIM_DRIVER_API_NODES_H
#define FIRSTNAN_SIM_DRIVER_API_NODES_H

#include "tests/sim/driver/work/graph.h"

// Whether it is a graph, and no capture is still adding to it.
CUresult graphs_check_finished(const Graph *graph);
CUresult graphs_connect(const Graph *graph, Node *from, Node *to, CUgraphEdgeData data);

// Checks the parameters as the same work on a stream would be. May drop the driver's lock.
CUresult nodes_make_task(const CUgraphNodeParams *params, Task *task);
// Takes over the task. A kernel's attributes stay as they are.
void nodes_replace_task(Node *node, Task task);

// The kernel's work, with the context that it must be loaded in. May drop the driver's lock.
CUresult launch_make_work(CUfunction handle, PtxLaunch launch, Context *context, void **params,
                          void **extra, Work *work);

#endif
