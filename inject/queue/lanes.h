// A lane is the device memory that one stream's checks share, which they can since they run in
// order. A stream holds a lane only while it has checks in flight, so any number may come and go.
#ifndef FIRSTNAN_INJECT_QUEUE_LANES_H
#define FIRSTNAN_INJECT_QUEUE_LANES_H

#include <cuda.h>
#include <stdatomic.h>

#include "inject/system/lock.h"
#include "kernels/probe.h"

enum {
    LANE_COUNT = 128
};

typedef struct {
    unsigned long long id;
    uint64_t thread; // for the per-thread default stream, else 0
} StreamKey;

typedef struct {
    CUdeviceptr workspace, place_map;
    uint32_t place_map_words;
    StreamKey stream;
    atomic_uint holders;
    uint64_t held_in_pass; // for the reader of records

    Lock queueing; // keeps an op and its checks together, and guards changes below
    _Atomic(CUstream) handle;
    atomic_bool is_blocking;
    FlushLaunch batch;
    atomic_uint unflushed;    // probed launches in the batch
    unsigned ops_since_flush; // from the first of them on
    unsigned details_used;    // by them
} Lane;

typedef struct {
    Lock lock;
    atomic_size_t ever_used;
    Lane items[LANE_COUNT];
} Lanes;

size_t lanes_device_bytes(void);

// `memory` has that many bytes, all zero.
void lanes_init(Lanes *lanes, CUdeviceptr memory);

// The stream's lane, or NULL when all are held by other streams.
Lane *lanes_acquire(Lanes *lanes, StreamKey stream);
void lane_release(Lane *lane);

#endif
