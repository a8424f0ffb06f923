// Identifies the stream that an op is queued on.
#ifndef FIRSTNAN_INJECT_QUEUE_STREAMS_H
#define FIRSTNAN_INJECT_QUEUE_STREAMS_H

#include "inject/queue/contexts.h"

typedef struct {
    CUstream handle;
    bool capturing;   // the op is not run but added to a graph
    bool is_blocking; // it and the legacy stream wait for each other
    Context *context;
    StreamKey key;
    const char *unusable; // why no scan can be queued on it, or NULL
} Stream;

// `handle` is never 0: the hook has replaced that by the default stream that it stands for.
Stream stream_identify(CUstream handle);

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
