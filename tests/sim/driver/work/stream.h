// Streams and events. A stream passes its work to the scheduler or, while it captures, to a graph.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_STREAM_H
#define FIRSTNAN_SIM_DRIVER_WORK_STREAM_H

#include "tests/sim/driver/work/capture.h"
#include "tests/sim/driver/work/scheduler.h"

typedef struct CUstream_st {
    Handle handle;
    Context *context;
    QueueRole role;
    Queue *queue;
    int priority;
    uint64_t thread;  // whose per-thread stream it is, or 0
    Capture *capture; // or NULL
    Nodes frontier;   // what the next captured node will follow
} Stream;

// An event holds its last record, which was made either in a queue or in a capture.
typedef struct CUevent_st {
    Handle handle;
    Context *context;
    unsigned flags;
    Timestamp *timestamp;
    Marker marker;
    uint64_t capture_id;
    Nodes frontier;
} Event;

Stream *stream_new(Context *context, QueueRole role);
void stream_free(Stream *stream);
void stream_forget_record(Event *event);
// Frees a context's streams, events and captures.
void stream_free_all(const Context *context);

// Finds the stream that a handle means in the present call, whatever state it is in.
CUresult stream_find(CUstream handle, Stream **found);
// The same for a stream that is to be given work or waited for, which a capture or fault can
// forbid.
CUresult stream_use(CUstream handle, Stream **found);
// The capture that keeps this stream from being used, if it is a legacy stream.
Capture *stream_blocking_capture(const Stream *stream);

// Takes over the task, and adds it to the stream's capture.
Node *stream_capture(Stream *stream, Task task);
// Takes over the work. May drop the driver's lock, as a full queue makes the caller wait.
Marker stream_submit(Stream *stream, Work work);
// Submits the work and waits for it, which a capture forbids.
CUresult stream_run(Stream *stream, Work work);

// The stream is not capturing.
void stream_record(Stream *stream, Event *event);

// Returns the capture's streams to normal, and frees all of it but a graph that is to be kept.
void stream_end_capture(Capture *capture, bool keeps_graph);

#endif
