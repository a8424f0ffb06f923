// Captures in progress, and the calls that they forbid.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_CAPTURE_H
#define FIRSTNAN_SIM_DRIVER_WORK_CAPTURE_H

#include "tests/sim/driver/work/graph.h"

typedef struct {
    Handle handle;
    Context *context;
    Graph *graph;
    bool is_borrowed;  // the graph is the program's
    size_t first_node; // the first that it added
    CUstream origin;
    CUstreamCaptureMode mode;
    uint64_t thread;
    bool invalidated;
} Capture;

// Set by cuThreadExchangeStreamCaptureMode.
extern _Thread_local CUstreamCaptureMode capture_thread_mode;

// Spoils the capture because of the present call, says so, and gives back `error`.
CUresult capture_invalidate(Capture *capture, CUresult error);

// For the calls that NVIDIA terms potentially unsafe, which a relaxed thread may still make.
CUresult capture_check_unsafe_call(void);
// For a wait on a whole context, which no mode allows while one of its streams captures.
CUresult capture_check_context_wait(const Context *context);

#endif
