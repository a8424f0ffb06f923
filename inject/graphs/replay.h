// What one replay of a graph does, as the ops and transfers that the tracker is told of.
#ifndef FIRSTNAN_INJECT_GRAPHS_REPLAY_H
#define FIRSTNAN_INJECT_GRAPHS_REPLAY_H

#include "inject/check/check.h"
#include "inject/recorder/call_sites.h"
#include "kernels/relay.h"

// An op whose check is part of the graph, and leaves its result in the same place every time.
typedef struct {
    QueuedOp op;
    CallStack stack;
    NodeResult result; // its `slot` is 0 if the op has no check
    ResultSlot slot;
} NodeOp;

typedef struct {
    NodeOp *op; // or else
    Transfer transfer;
} ReplayEntry;

// A zeroed replay is empty. Its entries are in an order in which the graph could run.
typedef struct {
    LIST(ReplayEntry) entries;
    CallSites sites; // each has a place in `counts`
    LIST(unsigned) counts;
} Replay;

// These two give the next number among the nodes with that name and stack. All three fail only when
// memory runs out.
NodeOp *replay_add_op(Replay *replay, const char *name, const CallStack *stack);
bool replay_skip_op(Replay *replay, const char *name, const CallStack *stack);
bool replay_add_transfer(Replay *replay, Transfer transfer);

// Takes back the op that was added last, though not its number.
void replay_remove_op(Replay *replay);

void replay_free(Replay *replay);

// Whether its scans read nothing that has been freed or unmapped since they were planned.
bool replay_is_readable(const Replay *replay, CUdevice device);

// The graph has just been launched on the stream. Counts its ops, and queues the moving of their
// results. False if some result stays where it is, so that the graph's memory needs clearing.
bool replay_submit(const Replay *replay, const Stream *stream);

#endif
