// graphs/ checks the kernels and library calls inside CUDA graphs. The program's own graphs are
// never changed, so every query, edit and error is as it would be without firstnan. Only a launch
// goes elsewhere: to the graph's shadow, which is a copy with the checks in it.
//
// While the program builds or captures a graph, notes.h keeps each node's call stack and library
// call. At instantiation, model.h takes a clone, and later repeats the program's edits on it.
// shadow.h builds the shadow from that model, with node_checks.h for each node's check and memory.h
// for its memory. After each launch, replay.h counts the graph's ops and sends their results to
// queue/pending.h. topology.h reads a graph's shape, and scratch.h lends libraries a workspace
// during capture.
//
// This file keeps the program's executable graphs, and rebuilds a shadow when it is out of date.
#ifndef FIRSTNAN_INJECT_GRAPHS_EXECUTABLES_H
#define FIRSTNAN_INJECT_GRAPHS_EXECUTABLES_H

#include "inject/queue/streams.h"

typedef struct Executable Executable;

// Each of these follows a call that succeeded.
void executables_add(CUgraphExec handle, CUgraph graph, uint64_t flags);
void executables_update(CUgraphExec handle, CUgraph graph);
void executables_set(CUgraphExec handle, CUgraphNode node, const CUgraphNodeParams *params);
void executables_enable(CUgraphExec handle, CUgraphNode node, bool is_enabled);

// Call this before the real call, after which another thread could be given the same handle.
void executables_remove(CUgraphExec handle);

// Call this if the program may edit a graph without a hook seeing it. No shadow is used from then
// on.
void executables_distrust(void);

// Changes `handle` to the graph that is to be launched. Returns NULL if firstnan does not know the
// graph. Otherwise the launch must be followed by executables_end_launch.
Executable *executables_begin_launch(CUgraphExec *handle, const Stream *stream);

// Returns true if it was the shadow that the driver refused. `handle` is then the program's graph
// again.
bool executables_launch_refused(Executable *executable, CUgraphExec *handle);

// Returns false if the nodes that ran could not be counted.
bool executables_end_launch(Executable *executable, const Stream *stream, bool ran);

#endif
