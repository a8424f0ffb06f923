// The device and pinned memory of one graph's checks. It comes in chunks. Freeing a chunk would
// wait for the device, so chunks are passed on to later graphs of the same context instead.
#ifndef FIRSTNAN_INJECT_GRAPHS_MEMORY_H
#define FIRSTNAN_INJECT_GRAPHS_MEMORY_H

#include "inject/queue/contexts.h"

enum {
    GRAPH_DEVICE_CHUNK = 256 << 10,
    GRAPH_PINNED_CHUNK = 64 << 10
};

typedef struct Chunk Chunk;

// All the functions here need the context to be current. A GraphMemory with no chunks is empty.
typedef struct {
    Context *context;
    Chunk *chunks;
} GraphMemory;

// `bytes` must fit in one chunk. These return 0 when memory runs out.
CUdeviceptr graph_memory_take_device(GraphMemory *memory, size_t bytes);
CUdeviceptr graph_memory_take_pinned(GraphMemory *memory, size_t bytes, void **on_host);

// Makes all of the graph's memory available to be taken again.
void graph_memory_rewind(GraphMemory *memory);

// Queues the zeroing of its device memory.
CUresult graph_memory_clear(const GraphMemory *memory, CUstream stream);

// Gives the memory up once `last_use` has completed, and takes over that event. The event is NULL
// if the context has been destroyed.
void graph_memory_release(GraphMemory *memory, CUevent last_use);

#endif
