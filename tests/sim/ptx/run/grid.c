// Blocks run one at a time, each to its end. When one seems to spin on memory, another is let in
// beside it, since that may be the one that it waits for.
#include "tests/sim/ptx/run/grid.h"

#include "tests/sim/ptx/lower/lower.h"
#include "tests/sim/ptx/machine/plant.h"
#include "tests/sim/ptx/run/sync.h"
#include "tests/sim/ptx/run/warp.h"

enum {
    // Blocks are shuffled within batches, so one that waits for an earlier block, as a chained scan
    // does, always gets it within the limit.
    BATCH = 64,
    MOST_RESIDENT = 2 * BATCH
};

typedef struct {
    Launch *launch;
    uint64_t random;
    uint64_t block_count;
    uint64_t admitted;
    uint16_t batch_order[BATCH];
    Block *resident;
    uint64_t resident_count;
    Block *spare;
} Grid;

// SplitMix64.
static uint64_t next_random(Grid *grid) {
    uint64_t bits = grid->random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static void choose_order(Grid *grid, uint16_t *order, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        unsigned place = grid->launch->request->seed ? (uint32_t)next_random(grid) % (i + 1) : i;
        order[i] = order[place];
        order[place] = (uint16_t)i;
    }
}

static Block *take_block(Grid *grid) {
    Launch *launch = grid->launch;
    Block *block = grid->spare;
    if (block) {
        grid->spare = block->next;
        return block;
    }
    block = BUMP_NEW(&launch->allocator, Block, 1);
    block->shared = bump_allocate(&launch->allocator, launch->shared_bytes);
    block->warps = BUMP_NEW(&launch->allocator, Warp, launch->warp_count);
    for (unsigned i = 0; i < launch->warp_count; i++) {
        block->warps[i].launch = launch;
        block->warps[i].block = block;
        block->warps[i].index = i;
    }
    return block;
}

static uint64_t next_block_number(Grid *grid) {
    uint64_t place = grid->admitted % BATCH;
    if (place == 0) {
        uint64_t left = grid->block_count - grid->admitted;
        choose_order(grid, grid->batch_order, left < BATCH ? (unsigned)left : BATCH);
    }
    return grid->admitted++ - place + grid->batch_order[place];
}

static void admit_block(Grid *grid) {
    const Launch *launch = grid->launch;
    Block *block = take_block(grid);
    uint64_t number = next_block_number(grid);
    for (unsigned axis = 0; axis < 3; axis++) {
        block->id[axis] = (unsigned)(number % launch->request->grid[axis]);
        number /= launch->request->grid[axis];
    }
    memset(block->shared, GARBAGE_BYTE, launch->shared_bytes);
    memset(block->reserved_shared, GARBAGE_BYTE, sizeof block->reserved_shared);
    memset(block->barriers, 0, sizeof block->barriers);
    block->live_warps = launch->warp_count;
    choose_order(grid, block->order, launch->warp_count);
    for (unsigned i = 0; i < launch->warp_count; i++) {
        block->warps[i].alive = (Lanes)low_bits(launch->thread_count - i * WARP_SIZE);
        block->warps[i].has_started = false;
    }
    block->next = grid->resident;
    grid->resident = block;
    grid->resident_count++;
}

// Gives each warp a turn, and returns the best that any made of it.
static Turn run_round(const Launch *launch, Block *block) {
    Turn best = TURN_IDLE;
    for (unsigned i = 0; i < launch->warp_count; i++) {
        Warp *warp = &block->warps[block->order[i]];
        Turn turn = warp->alive ? warp_take_turn(warp) : TURN_IDLE;
        best = turn > best ? turn : best;
    }
    if (best == TURN_IDLE) {
        sync_report_deadlock(launch, block);
    }
    return best;
}

// Runs a round of each resident block, and tells whether any of them was seen to poll.
static bool run_residents(Grid *grid) {
    bool polled = false;
    for (Block **link = &grid->resident; *link;) {
        Block *block = *link;
        polled |= run_round(grid->launch, block) == TURN_POLLED;
        if (block->live_warps > 0) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        block->next = grid->spare;
        grid->spare = block;
        grid->resident_count--;
    }
    return polled;
}

static void number_threads(Launch *launch) {
    const unsigned *shape = launch->request->block;
    uint16_t **ids = launch->thread_ids;
    for (unsigned axis = 0; axis < 3; axis++) {
        ids[axis] = BUMP_NEW(&launch->allocator, uint16_t, (size_t)launch->warp_count * WARP_SIZE);
    }
    for (unsigned z = 0, thread = 0; z < shape[2]; z++) {
        for (unsigned y = 0; y < shape[1]; y++) {
            for (unsigned x = 0; x < shape[0]; x++, thread++) {
                ids[0][thread] = (uint16_t)x;
                ids[1][thread] = (uint16_t)y;
                ids[2][thread] = (uint16_t)z;
            }
        }
    }
}

static uint64_t volume(const unsigned shape[3]) {
    return (uint64_t)shape[0] * shape[1] * shape[2];
}

static void prepare(Launch *launch) {
    const PtxKernel *kernel = launch->kernel;
    const PtxLaunch *request = launch->request;
    uint64_t threads = volume(request->block);
    if (threads == 0 || threads > (uint64_t)MAX_WARPS * WARP_SIZE) {
        failure_raise(&launch->failure, PTX_UNSUPPORTED,
                      "a block cannot have %u x %u x %u threads, in kernel %s", request->block[0],
                      request->block[1], request->block[2], kernel->info.name);
    }
    launch->entry = lower_kernel(kernel, &launch->failure);
    launch->thread_count = (unsigned)threads;
    launch->warp_count = (launch->thread_count + WARP_SIZE - 1) / WARP_SIZE;
    launch->shared_bytes = kernel->info.static_shared_bytes + request->dynamic_shared_bytes;
    launch->params = bump_copy(&launch->allocator, request->params, kernel->info.param_bytes);
    number_threads(launch);
    if (request->plant_nan) {
        plant_prepare(launch);
    }
}

void grid_run(Launch *launch) {
    const PtxLaunch *request = launch->request;
    prepare(launch);
    Grid grid = {.launch = launch, .random = request->seed, .block_count = volume(request->grid)};
    while (request->cooperative && grid.admitted < grid.block_count) {
        admit_block(&grid);
    }
    bool polled = false;
    while (grid.resident || grid.admitted < grid.block_count) {
        bool has_room = !grid.resident || (polled && grid.resident_count < MOST_RESIDENT);
        if (has_room && grid.admitted < grid.block_count) {
            admit_block(&grid);
        }
        polled = run_residents(&grid);
    }
    launch->counters.planted = launch->planter && plant_finish(launch);
}
