// A bump allocator over a list of chunks that grow as it does.
#include "tests/sim/ptx/base/bump_allocator.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE = 64,
    FIRST_CHUNK = 64 << 10,
    LARGEST_CHUNK = 16 << 20,
    FIRST_CAPACITY = 4
};

struct BumpChunk {
    BumpChunk *older;
    size_t size;
    alignas(CACHE_LINE) unsigned char bytes[];
};

static void add_chunk(BumpAllocator *allocator, size_t needed) {
    size_t size = allocator->newest ? 2 * allocator->newest->size : FIRST_CHUNK;
    size = size > LARGEST_CHUNK ? LARGEST_CHUNK : size;
    size = size < needed ? needed : size;
    void *memory = NULL;
    if (posix_memalign(&memory, CACHE_LINE, sizeof(BumpChunk) + size) != 0) {
        fprintf(stderr, "PTX interpreter: no memory for %zu bytes\n", size);
        abort();
    }
    BumpChunk *chunk = memory;
    chunk->older = allocator->newest;
    chunk->size = size;
    *allocator = (BumpAllocator){.newest = chunk};
}

void *bump_allocate(BumpAllocator *allocator, size_t size) {
    size_t alignment = size >= CACHE_LINE ? CACHE_LINE : alignof(max_align_t);
    size_t start = (allocator->used + alignment - 1) & ~(alignment - 1);
    if (!allocator->newest || start + size > allocator->newest->size) {
        add_chunk(allocator, size);
        start = 0;
    }
    allocator->used = start + size;
    return memset(allocator->newest->bytes + start, 0, size);
}

void *bump_copy(BumpAllocator *allocator, const void *bytes, size_t size) {
    void *copy = bump_allocate(allocator, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

void bump_release(BumpAllocator *allocator) {
    while (allocator->newest) {
        BumpChunk *chunk = allocator->newest;
        allocator->newest = chunk->older;
        free(chunk);
    }
}

// Capacities are powers of two, so the count alone tells when an array is full.
void *bump_extend(BumpAllocator *allocator, void *items, size_t count, size_t item_size) {
    if (count == 0) {
        return bump_allocate(allocator, FIRST_CAPACITY * item_size);
    }
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0) {
        return items;
    }
    return memcpy(bump_allocate(allocator, 2 * count * item_size), items, count * item_size);
}
