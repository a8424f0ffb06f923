// One thing that a stream does.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_WORK_H
#define FIRSTNAN_SIM_DRIVER_WORK_WORK_H

#include "tests/sim/driver/work/kernel.h"

typedef enum {
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_COPY,
    WORK_MEMSET,
    WORK_HOST,
    WORK_TIMESTAMP,
    WORK_ALLOCATE,
    WORK_FREE
} WorkKind;

typedef struct {
    uint64_t address;
    uint64_t pitch;
    uint64_t slice_pitch;
    bool pageable;
} CopyEnd;

typedef struct {
    CopyEnd to, from;
    uint64_t width, height, depth; // the width is in bytes
} CopyWork;

typedef struct {
    uint64_t address;
    uint64_t pitch;
    uint64_t width, height; // the width is in elements
    uint32_t value;
    unsigned element_bytes;
} MemsetWork;

typedef struct {
    CUhostFn function; // or a callback
    CUstreamCallback callback;
    CUstream stream;
    void *argument;
} HostWork;

// When a stream reached an event's record. The event and the work share it.
typedef struct {
    unsigned holders;
    int64_t nanoseconds;
} Timestamp;

typedef struct {
    WorkKind kind;
    union {
        KernelWork kernel;
        CopyWork copy;
        MemsetWork memset;
        HostWork host;
        Timestamp *timestamp;
        struct {
            uint64_t address;
            uint64_t id;
            bool recurs; // a graph allocates it again, so its addresses stay
        } region;
    };
    Blob data; // a kernel's parameters, or the source of a copy as it was at the call
} Work;

// For work that a graph can hold.
Work work_clone(const Work *work);
void work_free(Work *work);
void work_release_timestamp(Timestamp *timestamp);

// Takes a copy's pageable source now, so that the program may reuse it.
void work_stage_source(Work *work);

// Counts work as it enters a queue, and so in the program's order rather than the device's.
void work_count(Work *work);

// Drops the driver's lock while it runs. A device error becomes the context's fault.
void work_run(Work *work, Context *context);

#endif
