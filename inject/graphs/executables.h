// The program's executable graphs. Each is the driver's own work from the program's own graph, so
// every query, edit and error is as it would be alone. Only a launch goes to its shadow instead.
#ifndef FIRSTNAN_INJECT_GRAPHS_EXECUTABLES_H
#define FIRSTNAN_INJECT_GRAPHS_EXECUTABLES_H

#include "inject/queue/streams.h"

typedef struct Executable Executable;

// Each of these follows a call that succeeded.
void executables_add(CUgraphExec handle, CUgraph graph, uint64_t flags);
void executables_update(CUgraphExec handle, CUgraph graph);
void executables_set(CUgraphExec handle, CUgraphNode node, const CUgraphNodeParams *params);
void executables_enable(CUgraphExec handle, CUgraphNode node, bool is_enabled);

// Before the real call, after which another thread could be given the same handle.
void executables_remove(CUgraphExec handle);

// The program may edit a graph unseen, so no shadow can be trusted from now on.
void executables_distrust(void);

// Changes `handle` to the graph that is to be launched. NULL if firstnan knows nothing of it;
// otherwise the launch must be followed by executables_end_launch.
Executable *executables_begin_launch(CUgraphExec *handle, const Stream *stream);

// True if it was the shadow that the driver refused. `handle` is then the program's again.
bool executables_launch_refused(Executable *executable, CUgraphExec *handle);

// False if the nodes that ran could not be counted.
bool executables_end_launch(Executable *executable, const Stream *stream, bool ran);

#endif
