// What one replay of a graph does, as the ops and transfers that the tracker is told of.
#ifndef FIRSTNAN_INJECT_GRAPHS_SCRIPT_H
#define FIRSTNAN_INJECT_GRAPHS_SCRIPT_H

#include "inject/check/check.h"
#include "inject/recorder/call_sites.h"
#include "kernels/relay.h"

// An op whose check is part of the graph, and leaves its result in the same place every time.
typedef struct {
    QueuedOp op;
    CallStack stack;
    RelaySource source; // its `stage` is 0 if the op has no check
    Stage stage;
} NodeOp;

typedef struct {
    NodeOp *op; // or else
    Transfer transfer;
} Line;

// A zeroed script is empty. Its lines are in an order in which the graph could run.
typedef struct {
    LIST(Line) lines;
    CallSites sites; // each has a place in `counts`
    LIST(unsigned) counts;
} Script;

// These two give the next number among the nodes with that name and stack. All three fail only when
// memory runs out.
NodeOp *script_add_op(Script *script, const char *name, const CallStack *stack);
bool script_skip_op(Script *script, const char *name, const CallStack *stack);
bool script_add_transfer(Script *script, Transfer transfer);

// Takes back the op that was added last, though not its number.
void script_remove_op(Script *script);

void script_free(Script *script);

// Whether its scans read nothing that has been freed or unmapped since they were planned.
bool script_is_readable(const Script *script, CUdevice device);

// The graph has just been launched on the stream. Counts its ops, and queues the moving of their
// results. False if some result stays where it is, so that the graph's memory needs clearing.
bool script_play(const Script *script, const Stream *stream);

#endif
