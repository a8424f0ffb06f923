// Probes leave their totals in device memory. A flush moves a stream's to the host, in batches,
// and must be queued before anything that lets the program or another stream see those ops end.
#ifndef FIRSTNAN_INJECT_QUEUE_FLUSH_H
#define FIRSTNAN_INJECT_QUEUE_FLUSH_H

#include "inject/queue/contexts.h"

// The caller holds the lane's `queueing` lock.
void flush_lane(Context *context, Lane *lane);

// The legacy stream and the blocking streams wait for each other. Work on one side must follow the
// other side's flush: queued later, that flush would wait for it, and order streams that the
// program did not.
void flush_partners_of(CUstream stream);

// That, and the stream itself. No other stream is touched, since it may be full and block.
void flush_stream(CUstream stream);

void flush_context(Context *context);

#endif
