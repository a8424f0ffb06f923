// The results of calls that exchange data with other ranks. Such an op scans what it sends as if
// that were an output. One that works in place needs two ops, whose results are joined here.
#ifndef FIRSTNAN_INJECT_QUEUE_EXCHANGES_H
#define FIRSTNAN_INJECT_QUEUE_EXCHANGES_H

#include "inject/program/op.h"

// The name of the output that stands for what is sent. It is compared by address.
extern const char EXCHANGE_SENT[];

// Stands in for recorder_add_result. The op before a call must be reported first.
void exchange_report(Exchange exchange, const CallResult *result);

// A call is in progress from when the program makes it until its checks are queued or given up.
void exchanges_begin_call(void);
void exchanges_end_call(bool counts_as_collective);
bool exchanges_in_progress(void);

// Whether a launch belongs to such a call. A nonblocking one launches from a thread of its own.
bool exchanges_own_kernel(const char *name);

// A graph has run one that was captured.
void exchanges_count_replayed(void);

// How many this process has queued, which orders the findings of different ranks.
uint64_t exchanges_collectives(void);

#endif
