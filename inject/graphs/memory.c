#include "inject/graphs/memory.h"

#include <stdlib.h>
#include <utlist.h>

#include "inject/system/driver.h"
#include "inject/system/lock.h"

enum {
    ALIGNMENT = 128 // so that no two nodes share a cache line
};

struct Chunk {
    const Context *context;
    CUdeviceptr address;
    char *on_host; // NULL for device memory
    size_t used;
    Chunk *next;
};

typedef struct Released {
    GraphMemory memory;
    CUevent last_use;
    struct Released *next;
} Released;

static Lock lock;
static Released *released;
static Chunk *idle;

static void reclaim_finished(const Context *context) {
    Released *entry, *next;
    LL_FOREACH_SAFE(released, entry, next) {
        if (entry->memory.context == context &&
            driver.EventQuery(entry->last_use) == CUDA_SUCCESS) {
            driver.EventDestroy(entry->last_use);
            LL_CONCAT(entry->memory.chunks, idle);
            idle = entry->memory.chunks;
            LL_DELETE(released, entry);
            free(entry);
        }
    }
}

static Chunk *reuse_chunk(const Context *context, bool is_pinned) {
    lock_take(&lock);
    reclaim_finished(context);
    Chunk *chunk = idle;
    while (chunk && (chunk->context != context || (chunk->on_host != NULL) != is_pinned)) {
        chunk = chunk->next;
    }
    if (chunk) {
        LL_DELETE(idle, chunk);
        chunk->used = 0;
    }
    lock_release(&lock);
    return chunk;
}

static Chunk *make_chunk(Context *context, bool is_pinned) {
    Chunk *chunk = calloc(1, sizeof *chunk);
    if (!chunk) {
        return NULL;
    }
    chunk->context = context;
    void *pages = NULL;
    if (is_pinned ? context_pin_pages(GRAPH_PINNED_CHUNK, &pages, &chunk->address)
                  : driver.MemAlloc(&chunk->address, GRAPH_DEVICE_CHUNK)) {
        free(chunk);
        return NULL;
    }
    context->device_bytes += is_pinned ? 0 : GRAPH_DEVICE_CHUNK;
    chunk->on_host = pages;
    return chunk;
}

static CUdeviceptr take(GraphMemory *memory, size_t bytes, void **on_host) {
    bool is_pinned = on_host != NULL;
    size_t most_used = (is_pinned ? GRAPH_PINNED_CHUNK : GRAPH_DEVICE_CHUNK) - bytes;
    Chunk *chunk = memory->chunks;
    while (chunk && ((chunk->on_host != NULL) != is_pinned || chunk->used > most_used)) {
        chunk = chunk->next;
    }
    if (!chunk) {
        chunk = reuse_chunk(memory->context, is_pinned);
        if (!chunk && !(chunk = make_chunk(memory->context, is_pinned))) {
            return 0;
        }
        LL_PREPEND(memory->chunks, chunk);
    }
    size_t offset = chunk->used;
    chunk->used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (is_pinned) {
        *on_host = chunk->on_host + offset;
    }
    return chunk->address + offset;
}

CUdeviceptr graph_memory_take_device(GraphMemory *memory, size_t bytes) {
    return take(memory, bytes, NULL);
}

CUdeviceptr graph_memory_take_pinned(GraphMemory *memory, size_t bytes, void **on_host) {
    return take(memory, bytes, on_host);
}

void graph_memory_rewind(GraphMemory *memory) {
    for (Chunk *chunk = memory->chunks; chunk; chunk = chunk->next) {
        chunk->used = 0;
    }
}

CUresult graph_memory_clear(const GraphMemory *memory, CUstream stream) {
    CUresult status = CUDA_SUCCESS;
    for (const Chunk *chunk = memory->chunks; chunk && !status; chunk = chunk->next) {
        if (!chunk->on_host && chunk->used > 0) {
            status = driver.MemsetD8Async(chunk->address, 0, chunk->used, stream);
        }
    }
    return status;
}

void graph_memory_release(GraphMemory *memory, CUevent last_use) {
    Released *entry = last_use ? malloc(sizeof *entry) : NULL;
    if (entry) {
        *entry = (Released){.memory = *memory, .last_use = last_use};
        lock_take(&lock);
        LL_PREPEND(released, entry);
        lock_release(&lock);
    }
    for (Chunk *chunk = entry ? NULL : memory->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    memory->chunks = NULL;
}
