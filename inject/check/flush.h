// Probes leave their totals in device memory. A flush moves a stream's to the host, in batches,
// and must be queued before anything that lets the program or another stream see those ops end.
#ifndef FIRSTNAN_INJECT_CHECK_FLUSH_H
#define FIRSTNAN_INJECT_CHECK_FLUSH_H

#include "inject/check/contexts.h"

// The caller holds the lane's `queueing` lock.
void flush_lane(Context *context, Lane *lane);

// Flushes the streams that an op on this one waits for without saying so.
void flush_implicit_predecessors(Context *context, const Lane *lane, CUstream stream);

void flush_context(Context *context);
void flush_everywhere(void);

#endif
