// The device and pinned memory of one graph's checks. It comes in chunks that are never freed,
// since that would wait for the device, but go to later graphs of the same context.
#ifndef FIRSTNAN_INJECT_GRAPHS_MEMORY_H
#define FIRSTNAN_INJECT_GRAPHS_MEMORY_H

#include "inject/queue/contexts.h"

enum {
    GRAPH_DEVICE_CHUNK = 256 << 10,
    GRAPH_PINNED_CHUNK = 64 << 10
};

typedef struct Chunk Chunk;

// All of these need the memory's context to be current. A zeroed memory with a context is empty.
typedef struct {
    Context *context;
    Chunk *chunks;
} GraphMemory;

// At most a chunk's bytes, or 0 when memory runs out.
CUdeviceptr graph_memory_take_device(GraphMemory *memory, size_t bytes);
CUdeviceptr graph_memory_take_pinned(GraphMemory *memory, size_t bytes, void **on_host);

// Hands out the same memory again.
void graph_memory_rewind(GraphMemory *memory);

// Queues the zeroing of its device memory.
CUresult graph_memory_clear(const GraphMemory *memory, CUstream stream);

// Takes over the event, which follows the memory's last use. That is NULL in a destroyed context.
void graph_memory_release(GraphMemory *memory, CUevent last_use);

#endif
