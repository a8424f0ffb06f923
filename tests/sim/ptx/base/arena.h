// Memory that is freed all at once, so that a failure can jump out of any depth without leaking.
#ifndef FIRSTNAN_SIM_PTX_ARENA_H
#define FIRSTNAN_SIM_PTX_ARENA_H

#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

typedef struct {
    ArenaChunk *newest;
    size_t used;
} Arena;

// Zeroed. Anything of a cache line or more is aligned to one. Aborts when memory runs out.
void *arena_allocate(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
void arena_release(Arena *arena);

// Returns `items`, moved if need be, with room for one more than `count`.
void *arena_extend(Arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

#define ARENA_NEW(arena, Item, count) ((Item *)arena_allocate(arena, sizeof(Item) * (count)))

// Adds a zeroed item to an array that only this macro has grown, and yields its address.
#define ARENA_APPEND(arena, items, count)                                                          \
    ((items) = arena_extend(arena, items, count, sizeof *(items)), &(items)[(count)++])

#endif
