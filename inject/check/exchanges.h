// The results of calls that exchange data with other ranks. Such an op scans what it sends as if
// that were an output. One that works in place needs two ops, whose results are joined here.
#ifndef FIRSTNAN_INJECT_CHECK_EXCHANGES_H
#define FIRSTNAN_INJECT_CHECK_EXCHANGES_H

#include "inject/op.h"

// The name of the output that stands for what is sent. It is compared by address.
extern const char EXCHANGE_SENT[];

// Stands in for journal_add_result. A way in must be reported before its way out.
void exchange_report(Exchange exchange, const CallResult *result);

// The collectives that this process has queued, which order the findings of different ranks.
void exchanges_count_collective(void);
uint64_t exchanges_collectives(void);

#endif
