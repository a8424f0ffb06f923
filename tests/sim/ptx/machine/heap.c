// Blocks have gaps between them and addresses are never reused, so overruns and stale pointers
// fault.
#include "tests/sim/ptx/machine/heap.h"

#include <search.h>
#include <stdlib.h>

enum {
    HEAP_LIMIT = 8 << 20, // CUDA's default
    BLOCK_ALIGNMENT = 16
};

typedef struct {
    PtxSpan span;
    alignas(BLOCK_ALIGNMENT) unsigned char bytes[];
} HeapBlock;

static struct {
    pthread_mutex_t lock;
    void *blocks;
    uint64_t next_address;
    uint64_t in_use;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER, .next_address = HEAP_ADDRESS};

static int compare_overlap(const void *left, const void *right) {
    const PtxSpan *a = left;
    const PtxSpan *b = right;
    return (a->address >= b->address + b->size) - (b->address >= a->address + a->size);
}

static HeapBlock *find_block(uint64_t address) {
    HeapBlock **node =
        tfind(&(PtxSpan){.address = address, .size = 1}, &heap.blocks, compare_overlap);
    return node ? *node : NULL;
}

static uint64_t add_block(uint64_t size) {
    HeapBlock *block = malloc(sizeof *block + size);
    if (!block) {
        return 0;
    }
    block->span =
        (PtxSpan){heap.next_address, size, memset(block->bytes, GARBAGE_BYTE, size), true};
    if (!tsearch(block, &heap.blocks, compare_overlap)) {
        free(block);
        return 0;
    }
    heap.next_address += align_up(size, BLOCK_ALIGNMENT) + BLOCK_ALIGNMENT;
    heap.in_use += size;
    return block->span.address; // NOLINT(clang-analyzer-unix.Malloc): the tree keeps the block
}

uint64_t heap_allocate(uint64_t size) {
    pthread_mutex_lock(&heap.lock);
    uint64_t address = size > 0 && size <= HEAP_LIMIT - heap.in_use ? add_block(size) : 0;
    pthread_mutex_unlock(&heap.lock);
    return address;
}

bool heap_free(uint64_t address) {
    pthread_mutex_lock(&heap.lock);
    HeapBlock *block = find_block(address);
    bool is_live = block && block->span.address == address;
    if (is_live) {
        tdelete(block, &heap.blocks, compare_overlap);
        heap.in_use -= block->span.size;
        free(block);
    }
    pthread_mutex_unlock(&heap.lock);
    return is_live;
}

bool heap_resolve(uint64_t address, PtxSpan *span) {
    pthread_mutex_lock(&heap.lock);
    const HeapBlock *block = find_block(address);
    if (block) {
        *span = block->span;
    }
    pthread_mutex_unlock(&heap.lock);
    return block != NULL;
}
