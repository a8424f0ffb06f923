// Calls that exchange data with other ranks. NCCL puts them on their streams only when the thread's
// outermost group ends, or even later, and their checks have to wait until then.
#ifndef FIRSTNAN_INJECT_OBSERVE_COLLECTIVES_H
#define FIRSTNAN_INJECT_OBSERVE_COLLECTIVES_H

#include "inject/program/op.h"

typedef struct {
    const char *name; // lives as long as the process, like the other strings
    const void *communicator;
    CUstream stream;
    FloatFormat format;
    Extent sent, received; // empty if this rank has none, or for integers
    Extent received_bytes; // of a type that may hide floats
    const char *unchecked;
    bool is_point_to_point;
    int ranks;
    const char *reduction;    // or NULL
    const char *partner_name; // "root" or "peer", or NULL
    int partner;
} Collective;

typedef enum {
    GROUP_QUEUED,
    GROUP_IN_PROGRESS, // another thread will queue it
    GROUP_SIMULATED,   // it was only timed
    GROUP_FAILED
} GroupOutcome;

// A call outside any group is a group of one. `closing` and `closed` go around the real call.
void observe_group_start(void);
void observe_collective(const Collective *collective);
void observe_group_closing(void);
void observe_group_closed(GroupOutcome outcome);

// This thread has learnt that the communicator's calls are on their streams.
void observe_communicator_ready(const void *communicator);

// The program has moved on without asking, so it is too late to check those calls.
void observe_communicator_passed(const void *communicator);

#endif
