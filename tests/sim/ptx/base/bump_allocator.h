// An allocator whose memory is freed all at once, so that a failure can jump out of any depth
// without leaking.
#ifndef FIRSTNAN_SIM_PTX_BUMP_ALLOCATOR_H
#define FIRSTNAN_SIM_PTX_BUMP_ALLOCATOR_H

#include <stddef.h>

typedef struct BumpChunk BumpChunk;

typedef struct {
    BumpChunk *newest;
    size_t used;
} BumpAllocator;

// Zeroed. Anything of a cache line or more is aligned to one. Aborts when memory runs out.
void *bump_allocate(BumpAllocator *allocator, size_t size) __attribute__((returns_nonnull));
void *bump_copy(BumpAllocator *allocator, const void *bytes, size_t size)
    __attribute__((returns_nonnull));
void bump_release(BumpAllocator *allocator);

// Returns `items`, moved if need be, with room for one more than `count`.
void *bump_extend(BumpAllocator *allocator, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

#define BUMP_NEW(allocator, Item, count) ((Item *)bump_allocate(allocator, sizeof(Item) * (count)))

// Adds a zeroed item to an array that only this macro has grown, and yields its address.
#define BUMP_APPEND(allocator, items, count)                                                       \
    ((items) = bump_extend(allocator, items, count, sizeof *(items)), &(items)[(count)++])

#endif
