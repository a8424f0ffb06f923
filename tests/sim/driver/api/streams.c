// Creates, queries and waits for streams.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/work/stream.h"

#include <sys/param.h>

CUresult streams_create_with_priority(CUstream *stream, unsigned flags, int priority) {
    if (!stream || flags > CU_STREAM_NON_BLOCKING) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *stream = stream_new(context_current(), flags ? QUEUE_INDEPENDENT : QUEUE_BLOCKING);
    (*stream)->priority = MAX(GREATEST_PRIORITY, MIN(priority, 0));
    return CUDA_SUCCESS;
}

CUresult streams_create(CUstream *stream, unsigned flags) {
    return streams_create_with_priority(stream, flags, 0);
}

CUresult streams_destroy(CUstream stream) {
    if (!handle_find(stream, HANDLE_STREAM)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    stream_free(stream);
    return CUDA_SUCCESS;
}

static CUresult observe(CUstream handle, Stream **stream) {
    TRY(stream_use(handle, stream));
    if ((*stream)->capture) {
        return capture_invalidate((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return capture_check_unsafe_call();
}

CUresult streams_synchronize(CUstream handle) {
    Stream *stream = NULL;
    TRY(observe(handle, &stream));
    const Context *context = stream->context;
    scheduler_wait_for_queue(stream->queue);
    return context->fault;
}

CUresult streams_query(CUstream handle) {
    Stream *stream = NULL;
    TRY(observe(handle, &stream));
    return scheduler_is_idle(stream->queue) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult streams_flags(CUstream handle, unsigned *flags) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    return ANSWER(flags, stream->role == QUEUE_INDEPENDENT ? CU_STREAM_NON_BLOCKING : 0);
}

CUresult streams_priority(CUstream handle, int *priority) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    return ANSWER(priority, stream->priority);
}

// NVIDIA's CCCL counts this among the calls that can invalidate a capture.
CUresult streams_id(CUstream handle, unsigned long long *id) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    TRY(capture_check_unsafe_call());
    return ANSWER(id, stream->handle.id);
}

CUresult streams_context(CUstream handle, CUcontext *context) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    return ANSWER(context, stream->context);
}

CUresult streams_contexts(CUstream stream, CUcontext *context, CUgreenCtx *green) {
    CUcontext found = NULL;
    TRY(streams_context(stream, &found));
    ANSWER_IF_ASKED(context, found);
    ANSWER_IF_ASKED(green, NULL);
    return CUDA_SUCCESS;
}

CUresult streams_device(CUstream stream, CUdevice *device) {
    CUcontext context = NULL;
    TRY(streams_context(stream, &context));
    return ANSWER(device, context->device);
}
