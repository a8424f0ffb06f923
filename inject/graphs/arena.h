// The device and pinned memory of one graph's checks. It comes in chunks that are never freed,
// since that would wait for the device, but go to later graphs of the same context.
#ifndef FIRSTNAN_INJECT_GRAPHS_ARENA_H
#define FIRSTNAN_INJECT_GRAPHS_ARENA_H

#include "inject/queue/contexts.h"

enum {
    ARENA_DEVICE_CHUNK = 256 << 10,
    ARENA_PINNED_CHUNK = 64 << 10
};

typedef struct Chunk Chunk;

// All of these need the arena's context to be current. A zeroed arena with a context is empty.
typedef struct {
    Context *context;
    Chunk *chunks;
} Arena;

// At most a chunk's bytes, or 0 when memory runs out.
CUdeviceptr arena_take_device(Arena *arena, size_t bytes);
CUdeviceptr arena_take_pinned(Arena *arena, size_t bytes, void **on_host);

// Hands out the same memory again.
void arena_rewind(Arena *arena);

// Queues the zeroing of its device memory.
CUresult arena_clear(const Arena *arena, CUstream stream);

// Takes over the event, which follows the memory's last use. That is NULL in a destroyed context.
void arena_release(Arena *arena, CUevent last_use);

#endif
