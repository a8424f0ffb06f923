// The occupancy calculator. Its flags concern caching, of which there is none.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/loader.h"
#include "tests/sim/driver/code/limits.h"
#include "tests/sim/driver/core/hardware.h"

#include <sys/param.h>

CUresult occupancy_blocks(int *blocks, CUfunction handle, int threads, size_t shared_bytes) {
    Function *function = NULL;
    TRY(loader_resolve(handle, context_current(), &function));
    return threads > 0 ? ANSWER(blocks, limits_resident_blocks(function, threads, shared_bytes))
                       : CUDA_ERROR_INVALID_VALUE;
}

CUresult occupancy_blocks_with_flags(int *blocks, CUfunction function, int threads,
                                     size_t shared_bytes, unsigned flags UNUSED) {
    return occupancy_blocks(blocks, function, threads, shared_bytes);
}

CUresult occupancy_block_size(int *grid_size, int *block_size, CUfunction handle,
                              CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit) {
    Function *function = NULL;
    TRY(loader_resolve(handle, context_current(), &function));
    int most = limits_block_threads(function);
    int best_threads = 0;
    int best_blocks = 0;
    for (int threads = limit > 0 ? MIN(limit, most) : most; threads > 0;
         threads = (threads - 1) / WARP_SIZE * WARP_SIZE) {
        int blocks = limits_resident_blocks(
            function, threads, shared_bytes_for ? shared_bytes_for(threads) : shared_bytes);
        if (blocks * threads > best_blocks * best_threads) {
            best_blocks = blocks;
            best_threads = threads;
        }
    }
    TRY(ANSWER(grid_size, best_blocks * MULTIPROCESSORS));
    return ANSWER(block_size, best_threads);
}

CUresult occupancy_block_size_with_flags(int *grid_size, int *block_size, CUfunction function,
                                         CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                         int limit, unsigned flags UNUSED) {
    return occupancy_block_size(grid_size, block_size, function, shared_bytes_for, shared_bytes,
                                limit);
}

CUresult occupancy_shared_bytes(size_t *bytes, CUfunction handle, int blocks, int threads) {
    Function *function = NULL;
    TRY(loader_resolve(handle, context_current(), &function));
    if (blocks <= 0 || threads <= 0 || limits_resident_blocks(function, threads, 0) < blocks) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    size_t available = (size_t)limits_dynamic_shared_bytes(function);
    while (limits_resident_blocks(function, threads, available) < blocks) {
        available--;
    }
    return ANSWER(bytes, available);
}
