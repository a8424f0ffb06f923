#include "inject/check/flush.h"

#include "inject/system/driver.h"

// A stream is flushed before it can start capturing, unless two threads race for it.
static bool is_capturing(const Context *context, CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUstreamCaptureMode mode;
    if (driver_enter(context->handle, &mode) != CUDA_SUCCESS) {
        return false;
    }
    CUresult result = driver.StreamIsCapturing(stream, &status);
    driver_leave(mode);
    return result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void flush_lane(Context *context, Lane *lane) {
    if (lane->unflushed > 0) {
        context_launch(context, context->flush, lane->unflushed, FLUSH_THREADS, lane->handle,
                       &lane->batch);
        lane->unflushed = 0;
        lane->ops_since_flush = 0;
    }
}

static void flush_from_outside(Context *context, Lane *lane) {
    if (lane->unflushed > 0) {
        pthread_mutex_lock(&lane->queueing);
        if (lane->unflushed > 0 && !is_capturing(context, lane->handle)) {
            flush_lane(context, lane);
        }
        pthread_mutex_unlock(&lane->queueing);
    }
}

// The legacy stream waits for the others, and they for it.
void flush_implicit_predecessors(Context *context, const Lane *lane, CUstream stream) {
    for (size_t i = 0; i < context->lanes.ever_used; i++) {
        Lane *other = &context->lanes.items[i];
        if (other != lane && (stream == CU_STREAM_LEGACY || other->handle == CU_STREAM_LEGACY)) {
            flush_from_outside(context, other);
        }
    }
}

void flush_context(Context *context) {
    for (size_t i = 0; !context->destroyed && i < context->lanes.ever_used; i++) {
        flush_from_outside(context, &context->lanes.items[i]);
    }
}

void flush_everywhere(void) {
    for (Context *context = contexts_first(); context; context = context->next) {
        flush_context(context);
    }
}
