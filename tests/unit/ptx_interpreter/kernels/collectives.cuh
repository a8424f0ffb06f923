// Warp primitives, cooperative groups and CUB.
#pragma once

#include "tests/unit/ptx_interpreter/kernels/shared.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

namespace cg = cooperative_groups;

// Threads from `count` on leave at once. `count` is a multiple of 8.
KERNEL collectives(Findings *out, const int *in, size_t count) {
    if (threadIdx.x >= count) {
        return;
    }
    Findings &found = out[threadIdx.x];
    int value = in[threadIdx.x];
    found.down = __shfl_down_sync(~0U, value, 1, 8);
    found.up_in_eights = __shfl_up_sync(~0U, value, 3, 8);
    found.from_third = __shfl_sync(~0U, value, 2);
    found.ballot = __ballot_sync(~0U, value % 2);
    found.equal_lanes = __match_any_sync(~0U, value);
    found.tile_sum =
        cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), value, cg::plus<int>());
    if (value % 2) {
        cg::coalesced_group odd = cg::coalesced_threads();
        found.coalesced_rank = static_cast<int>(odd.thread_rank());
        found.odd_lanes_sum = cg::reduce(odd, value, cg::plus<int>());
    }
    found.block_count = __syncthreads_count(value > 4);
}

// For blocks of up to 128 threads.
KERNEL sum_wide_tiles(int *values) {
    __shared__ cg::block_tile_memory<128> scratch; // unused from sm_80 on
    auto tile = cg::tiled_partition<64>(cg::this_thread_block(scratch));
    values[threadIdx.x] = cg::reduce(tile, values[threadIdx.x], cg::plus<int>());
}

KERNEL sort_and_scan(int *sums, const int *in) {
    using Sort = cub::BlockRadixSort<int, SORT_THREADS, SORT_ITEMS>;
    using Scan = cub::BlockScan<int, SORT_THREADS>;
    __shared__ Sort::TempStorage sort_storage;
    __shared__ Scan::TempStorage scan_storage;
    int items[SORT_ITEMS];
    size_t first = size_t{threadIdx.x} * SORT_ITEMS;
    memcpy(items, in + first, sizeof items);
    Sort(sort_storage).Sort(items);
    Scan(scan_storage).InclusiveSum(items, items);
    memcpy(sums + first, items, sizeof items);
}

// Each round, every block passes what it holds on to the one before it.
KERNEL rotate_across_grid(int *values, size_t rounds) {
    cg::grid_group grid = cg::this_grid();
    for (size_t round = 0; round < rounds; round++) {
        int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next;
        grid.sync();
    }
}

KERNEL count_under_lock(int *lock, volatile int *count) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}
