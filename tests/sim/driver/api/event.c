// Events: between streams, within a capture, and for the host to wait on.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/work/stream.h"

static CUresult check_event(const Event *event) {
    return handle_find(event, HANDLE_EVENT) ? event->context->fault : CUDA_ERROR_INVALID_HANDLE;
}

// NULL once that capture has ended.
static Capture *capture_of(const Event *event) {
    FOR_EACH_HANDLE(Capture, capture, HANDLE_CAPTURE) {
        if (capture->handle.id == event->capture_id) {
            return capture;
        }
    }
    return NULL;
}

static CUresult check_observable(const Event *event) {
    TRY(check_event(event));
    if (event->capture_id) {
        Capture *capture = capture_of(event);
        return capture ? capture_invalidate(capture, CUDA_ERROR_CAPTURED_EVENT)
                       : CUDA_ERROR_INVALID_VALUE;
    }
    return capture_check_unsafe_call();
}

CUresult event_create(CUevent *event, unsigned flags) {
    if (flags & CU_EVENT_INTERPROCESS) {
        return gate_unsupported("an event shared between processes");
    }
    if (!event || flags & ~(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *event = handle_new(HANDLE_EVENT, sizeof(Event));
    (*event)->context = context_current();
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult event_destroy(CUevent event) {
    if (!handle_find(event, HANDLE_EVENT)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    stream_forget_record(event);
    handle_free(event);
    return CUDA_SUCCESS;
}

CUresult event_record(CUevent event, CUstream handle) {
    Stream *stream = NULL;
    TRY(check_event(event));
    TRY(stream_use(handle, &stream));
    if (stream->context != event->context) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (stream->capture) {
        stream_forget_record(event);
        event->capture_id = stream->capture->handle.id;
        graph_merge_nodes(&event->frontier, &stream->frontier);
    } else {
        stream_record(stream, event);
    }
    return CUDA_SUCCESS;
}

static CUresult capture_node(Stream *stream, CUgraphNodeType type, Event *event) {
    if (!stream->capture) {
        return CUDA_ERROR_ILLEGAL_STATE;
    }
    stream_capture(stream, (Task){.type = type, .event = event});
    return CUDA_SUCCESS;
}

CUresult event_record_with_flags(CUevent event, CUstream handle, unsigned flags) {
    Stream *stream = NULL;
    TRY(check_event(event));
    TRY(stream_use(handle, &stream));
    return flags ? capture_node(stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD, event)
                 : event_record(event, handle);
}

static CUresult join_capture(Stream *stream, const Event *event) {
    Capture *capture = capture_of(event);
    if (!capture) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (stream->role == QUEUE_LEGACY) {
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    if (stream->capture && stream->capture != capture) {
        capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    }
    stream->capture = capture;
    graph_merge_nodes(&stream->frontier, &event->frontier);
    return CUDA_SUCCESS;
}

CUresult event_make_stream_wait(CUstream handle, CUevent event, unsigned flags) {
    Stream *stream = NULL;
    TRY(check_event(event));
    TRY(stream_use(handle, &stream));
    if (flags) {
        return capture_node(stream, CU_GRAPH_NODE_TYPE_WAIT_EVENT, event);
    }
    if (event->capture_id) {
        return join_capture(stream, event);
    }
    if (!stream->capture) {
        scheduler_submit(stream->queue, (Work){.kind = WORK_NOTHING}, event->marker);
    } else if (event->timestamp) {
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    }
    return CUDA_SUCCESS;
}

CUresult event_query(CUevent event) {
    TRY(check_observable(event));
    return scheduler_reached(event->marker) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult event_synchronize(CUevent event) {
    TRY(check_observable(event));
    const Context *context = event->context;
    scheduler_wait(event->marker);
    return context->fault;
}

static CUresult check_timed(const Event *event) {
    TRY(check_observable(event));
    if (!event->timestamp || event->flags & CU_EVENT_DISABLE_TIMING) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    return scheduler_reached(event->marker) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

// The host's time between the two records being run, which is never a GPU's time.
CUresult event_elapsed(float *milliseconds, CUevent start, CUevent end) {
    TRY(check_timed(start));
    TRY(check_timed(end));
    return ANSWER(milliseconds,
                  (float)(end->timestamp->nanoseconds - start->timestamp->nanoseconds) / 1e6F);
}
