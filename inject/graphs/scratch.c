// Freeing a block would wait for the device, so blocks are passed on to later graphs instead.
#include "inject/graphs/scratch.h"

#include <stdlib.h>

#include "inject/graphs/topology.h"
#include "inject/queue/contexts.h"
#include "inject/system/driver.h"
#include "inject/system/lock.h"

typedef struct Block {
    const Context *context;
    CUdeviceptr address;
    size_t bytes;
    atomic_bool is_owned; // by a graph
    bool is_lent;
    cuuint64_t capture;    // of that graph
    CUgraphNode last_user; // NULL unless its last use ended in a single node
    struct Block *next;
} Block;

static Lock lock;
static Block *blocks;

// The driver calls it from a thread of its own, once the last launch has finished.
static void disown(void *block) {
    ((Block *)block)->is_owned = false;
}

// Within one graph, a block serves only calls that follow one another.
static Block *find_block(const Context *context, size_t bytes, const Frontier *frontier) {
    Block *unowned = NULL;
    for (Block *block = blocks; block; block = block->next) {
        if (block->context != context || block->bytes < bytes) {
            continue;
        }
        if (!block->is_owned) {
            unowned = block;
        } else if (block->capture == frontier->capture && !block->is_lent &&
                   topology_follows(frontier, block->last_user)) {
            return block;
        }
    }
    return unowned;
}

static Block *make_block(Context *context, size_t bytes) {
    Block *block = calloc(1, sizeof *block);
    if (!block || driver.MemAlloc(&block->address, bytes) != CUDA_SUCCESS) {
        free(block);
        return NULL;
    }
    context->device_bytes += bytes;
    block->context = context;
    block->bytes = bytes;
    block->next = blocks;
    return blocks = block;
}

static bool give_to_graph(Block *block, const Frontier *frontier) {
    CUuserObject object;
    if (driver.UserObjectCreate(&object, block, disown, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)) {
        return false;
    }
    block->is_owned = true;
    block->capture = frontier->capture;
    block->last_user = NULL;
    if (driver.GraphRetainUserObject(frontier->graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE)) {
        driver.UserObjectRelease(object, 1);
        return false;
    }
    return true;
}

static Block *lend_block(Context *context, size_t bytes, const Frontier *frontier) {
    Block *block = find_block(context, bytes, frontier);
    block = block ? block : make_block(context, bytes);
    bool is_ours = block && block->is_owned && block->capture == frontier->capture;
    if (!block || (!is_ours && !give_to_graph(block, frontier))) {
        return NULL;
    }
    block->is_lent = true;
    return block;
}

bool scratch_lend(CUdeviceptr *address, size_t bytes, CUstream stream) {
    Frontier frontier;
    CUcontext current = NULL;
    if (!driver.complete || !address || bytes == 0 || !topology_frontier(stream, &frontier) ||
        driver.CtxGetCurrent(&current) != CUDA_SUCCESS) {
        return false;
    }
    Context *context = contexts_find(current);
    if (!context || context->failure || driver_enter(current) != CUDA_SUCCESS) {
        return false;
    }
    lock_take(&lock);
    const Block *block = lend_block(context, bytes, &frontier);
    lock_release(&lock);
    driver_leave();
    if (block) {
        *address = block->address;
    }
    return block != NULL;
}

bool scratch_take_back(CUdeviceptr address, CUstream stream) {
    lock_take(&lock);
    Block *block = blocks;
    while (block && (block->address != address || block->context->destroyed)) {
        block = block->next;
    }
    if (block) {
        Frontier frontier;
        bool has_one = topology_frontier(stream, &frontier) && frontier.count == 1;
        block->last_user = has_one ? frontier.nodes[0] : NULL;
        block->is_lent = false;
    }
    lock_release(&lock);
    return block != NULL;
}
