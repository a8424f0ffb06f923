// Checks that are queued on the device and not yet read, in the order in which they were queued.
// Each has a record to itself until the host has read it. Nothing here makes a CUDA call.
#ifndef FIRSTNAN_INJECT_QUEUE_PENDING_H
#define FIRSTNAN_INJECT_QUEUE_PENDING_H

#include "inject/queue/contexts.h"
#include "inject/queue/queued_op.h"
#include "inject/recorder/recorder.h"

typedef struct Pending Pending;

// Takes over the caller's hold on `lane`. NULL, with the hold released, when no record is free.
Pending *pending_reserve(Context *context, Lane *lane);

void pending_cancel(Pending *reserved);

// Gives a probed launch the word in which to raise its alarm.
void pending_aim_alarm(Pending *reserved, ProbeArgument *probe);

// Where a graph's node leaves its alarm or its scan's Record, until the relay has moved it.
typedef struct {
    uint64_t *words; // the first holds the token, as an alarm or a sequence
    uint64_t token;
} ResultSlot;

uint64_t pending_new_token(void);
void pending_set_slot(Pending *reserved, ResultSlot slot);

// Awaits the op's result, and says where to publish it. With a NULL `id` it will be ignored.
// True if other calls may share that record.
bool pending_submit(Pending *reserved, const QueuedOp *op, const CallId *id, RecordTarget *target);

// Passes a copy, fill or release on to the recorder, after the checks queued before it.
void pending_add_transfer(Transfer transfer);

// Moves every result that has arrived into the recorder.
void pending_collect(void);

// The program may have waited for an event inside a graph, ahead of the relay. Tells the recorder
// provisionally of the bad nodes that have run.
void pending_peek_at_slots(void);

size_t pending_count(const Context *context);

// The earliest of the context's calls whose records have not arrived. Gives how many.
size_t pending_in_flight(const Context *context, CallId *calls, size_t capacity);

// Whether an unfinished scan may read `extent`, though its op perhaps never touched that.
bool pending_may_overrun(const Context *context, Extent extent);

// Gives up on the context's unfinished checks, which then count as unchecked.
void pending_abandon(const Context *context, const char *reason);

#endif
