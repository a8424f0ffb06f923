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

#endif
