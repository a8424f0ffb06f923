// A bump allocator over a list of chunks that grow as it does.
#include "tests/sim/ptx/base/arena.h"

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

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
    alignas(CACHE_LINE) unsigned char bytes[];
};

static void add_chunk(Arena *arena, size_t needed) {
    size_t size = arena->newest ? 2 * arena->newest->size : FIRST_CHUNK;
    size = size > LARGEST_CHUNK ? LARGEST_CHUNK : size;
    size = size < needed ? needed : size;
    void *memory = NULL;
    if (posix_memalign(&memory, CACHE_LINE, sizeof(ArenaChunk) + size) != 0) {
        fprintf(stderr, "PTX interpreter: no memory for %zu bytes\n", size);
        abort();
    }
    ArenaChunk *chunk = memory;
    chunk->older = arena->newest;
    chunk->size = size;
    *arena = (Arena){.newest = chunk};
}

void *arena_allocate(Arena *arena, size_t size) {
    size_t alignment = size >= CACHE_LINE ? CACHE_LINE : alignof(max_align_t);
    size_t start = (arena->used + alignment - 1) & ~(alignment - 1);
    if (!arena->newest || start + size > arena->newest->size) {
        add_chunk(arena, size);
        start = 0;
    }
    arena->used = start + size;
    return memset(arena->newest->bytes + start, 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

void arena_release(Arena *arena) {
    while (arena->newest) {
        ArenaChunk *chunk = arena->newest;
        arena->newest = chunk->older;
        free(chunk);
    }
}

// Capacities are powers of two, so the count alone tells when an array is full.
void *arena_extend(Arena *arena, void *items, size_t count, size_t item_size) {
    if (count == 0) {
        return arena_allocate(arena, FIRST_CAPACITY * item_size);
    }
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0) {
        return items;
    }
    return memcpy(arena_allocate(arena, 2 * count * item_size), items, count * item_size);
}
