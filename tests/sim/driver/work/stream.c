// Makes and finds streams, the default ones included, and routes their work.
#include "tests/sim/driver/work/stream.h"

#include <stdlib.h>

Stream *stream_new(Context *context, QueueRole role) {
    Stream *stream = handle_new(HANDLE_STREAM, sizeof *stream);
    stream->context = context;
    stream->role = role;
    stream->queue = scheduler_new_queue(context, role);
    return stream;
}

void stream_free(Stream *stream) {
    if (stream->capture && stream->capture->origin == stream) {
        stream_end_capture(stream->capture, false);
    }
    free(stream->frontier.items);
    handle_free(stream);
}

void stream_forget_record(Event *event) {
    work_release_timestamp(event->timestamp);
    free(event->frontier.items);
    *event = (Event){.handle = event->handle, .context = event->context, .flags = event->flags};
}

void stream_free_all(const Context *context) {
    FOR_EACH_HANDLE(Stream, stream, HANDLE_STREAM) {
        if (stream->context == context) {
            stream_free(stream);
        }
    }
    FOR_EACH_HANDLE(Event, event, HANDLE_EVENT) {
        if (event->context == context) {
            stream_forget_record(event);
            handle_free(event);
        }
    }
}

static Stream *default_stream(Context *context, bool per_thread) {
    QueueRole role = per_thread ? QUEUE_BLOCKING : QUEUE_LEGACY;
    uint64_t thread = per_thread ? gate_thread() : 0;
    FOR_EACH_HANDLE(Stream, stream, HANDLE_STREAM) {
        if (stream->context == context && stream->role == role && stream->thread == thread) {
            return stream;
        }
    }
    Stream *stream = stream_new(context, role);
    stream->thread = thread;
    return stream;
}

CUresult stream_find(CUstream handle, Stream **found) {
    if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        *found = handle_find(handle, HANDLE_STREAM);
        return *found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    }
    TRY(context_check_alive(context_current()));
    *found = default_stream(context_current(),
                            handle ? handle == CU_STREAM_PER_THREAD : gate_call.per_thread);
    return CUDA_SUCCESS;
}

Capture *stream_blocking_capture(const Stream *stream) {
    if (stream->role != QUEUE_LEGACY || !handle_first(HANDLE_CAPTURE)) {
        return NULL;
    }
    FOR_EACH_HANDLE(Stream, other, HANDLE_STREAM) {
        if (other->capture && other->context == stream->context && other->role == QUEUE_BLOCKING) {
            return other->capture;
        }
    }
    return NULL;
}

CUresult stream_use(CUstream handle, Stream **found) {
    TRY(stream_find(handle, found));
    const Stream *stream = *found;
    TRY(stream->context->fault);
    Capture *blocking = stream_blocking_capture(stream);
    if (blocking) {
        return capture_invalidate(blocking, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    bool invalidated = stream->capture && stream->capture->invalidated;
    return invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

Node *stream_capture(Stream *stream, Task task) {
    Node *node = graph_add(stream->capture->graph, task, &stream->frontier);
    stream->frontier.count = 0;
    LIST_PUSH(&stream->frontier, node);
    return node;
}

Marker stream_submit(Stream *stream, Work work) {
    if (!stream->capture) {
        return scheduler_submit(stream->queue, work, (Marker){0});
    }
    stream_capture(stream, task_of_work(work));
    return (Marker){0};
}

CUresult stream_run(Stream *stream, Work work) {
    if (stream->capture) {
        work_free(&work);
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    const Context *context = stream->context;
    scheduler_wait(stream_submit(stream, work));
    return context->fault;
}

void stream_record(Stream *stream, Event *event) {
    stream_forget_record(event);
    event->timestamp = sim_clone(&(Timestamp){.holders = 2}, sizeof(Timestamp));
    event->marker =
        stream_submit(stream, (Work){.kind = WORK_TIMESTAMP, .timestamp = event->timestamp});
}

void stream_end_capture(Capture *capture, bool keeps_graph) {
    FOR_EACH_HANDLE(Stream, stream, HANDLE_STREAM) {
        if (stream->capture == capture) {
            stream->capture = NULL;
            stream->frontier.count = 0;
        }
    }
    if (!keeps_graph && !capture->is_borrowed) {
        graph_free(capture->graph);
    }
    handle_free(capture);
}
