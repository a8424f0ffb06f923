// The results of calls that exchange data with other ranks. Such a call's op scans the buffer that
// it sends as if that were an output. A call that works in place needs one op before it and one
// after it, and their results are joined here.
#ifndef FIRSTNAN_INJECT_QUEUE_EXCHANGES_H
#define FIRSTNAN_INJECT_QUEUE_EXCHANGES_H

#include "inject/program/op.h"

// The name of the output that stands for what is sent. It is compared by address.
extern const char EXCHANGE_SENT[];

// Takes the place of recorder_add_result for these ops. The op before a call must be reported
// before the call itself.
void exchange_report(Exchange exchange, const CallResult *result);

// A call is in progress from when the program makes it until its checks are queued or given up.
void exchanges_begin_call(void);
void exchanges_end_call(bool counts_as_collective);
bool exchanges_in_progress(void);

// Whether the kernel belongs to a call in progress. A nonblocking NCCL call launches its kernels
// from another thread.
bool exchanges_own_kernel(const char *name);

// Counts a captured collective that a graph has run.
void exchanges_count_replayed(void);

// The number of collectives that this process has queued. It orders the findings of different
// ranks.
uint64_t exchanges_collectives(void);

#endif
