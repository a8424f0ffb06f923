// The end of a scan: the last block gathers the others' results, writes the op's record to host
// memory, and leaves the workspace ready for the stream's next op.
#ifndef FIRSTNAN_KERNELS_SCAN_PUBLISH_CUH
#define FIRSTNAN_KERNELS_SCAN_PUBLISH_CUH

#include "kernels/record.cuh"
#include "kernels/scan_layout.cuh"

__device__ inline uint64_t warp_max(uint64_t value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
    return value;
}

// Leaves the block's magnitude in the workspace, and says whether all blocks have now done so.
// That costs one atomic per block, which also wraps the count back to 0.
__device__ inline bool finish_block(const ScanLaunch &launch, uint64_t magnitude) {
    __shared__ uint64_t warp_magnitudes[SCAN_MAX_THREADS / WARP];
    magnitude = warp_max(magnitude);
    if (threadIdx.x % WARP == 0) {
        warp_magnitudes[threadIdx.x / WARP] = magnitude;
    }
    __syncthreads();

    bool is_last = false;
    if (threadIdx.x == 0) {
#pragma unroll 1
        for (unsigned warp = 1; warp < blockDim.x / WARP; warp++) {
            magnitude = max(magnitude, warp_magnitudes[warp]);
        }
        ScanWorkspace &workspace = workspace_of(launch);
        workspace.block_magnitudes[blockIdx.x] = magnitude;
        __threadfence();
        is_last = atomicInc(&workspace.blocks_done, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    return __syncthreads_or(is_last);
}

// Other blocks wrote the workspace, so it is read past this multiprocessor's cache.
__device__ inline BadCounts load_counts(const BadCounts &counts) {
    return {__ldcg(&counts.nan), __ldcg(&counts.pos_inf), __ldcg(&counts.neg_inf)};
}

// Lane i gets region i's magnitude.
__device__ inline uint64_t gather_magnitudes(const ScanLaunch &launch) {
    uint64_t own = 0;
#pragma unroll 1
    for (unsigned index = 0; index < launch.region_count; index++) {
        const ScanRegion &region = launch.regions[index];
        const uint64_t *blocks = workspace_of(launch).block_magnitudes + region.first_block;
        uint64_t magnitude = 0;
        for (unsigned block = threadIdx.x; block < region.blocks; block += WARP) {
            magnitude = max(magnitude, __ldcg(blocks + block));
        }
        magnitude = warp_max(magnitude);
        own = threadIdx.x == index ? magnitude : own;
    }
    return own;
}

// Where a bit of the place map stands for many scalars, a new value can pass for an old one. It
// still shows if there are now more "old" values than there were before.
__device__ inline BadCounts new_values(BadCounts fresh, BadCounts stale, BadCounts before) {
    return {fresh.nan + stale.nan - min(stale.nan, before.nan),
            fresh.pos_inf + stale.pos_inf - min(stale.pos_inf, before.pos_inf),
            fresh.neg_inf + stale.neg_inf - min(stale.neg_inf, before.neg_inf)};
}

__device__ inline uint64_t scalar_address(const ScanRegion &region, uint64_t index) {
    return run_address(region, index / region.run_length) +
           (index % region.run_length << region.scalar_shift);
}

__device__ inline BadValues locate(const ScanRegion &region, const ScanTally &tally,
                                   BadCounts counts) {
    unsigned parts = format_parts(region_format(region));
    uint64_t scalars = region.run_length * region.runs * region.batches;
    uint64_t first = ~__ldcg(&tally.first_inverted);
    bool located = first != SCAN_UNKNOWN_INDEX;
    uint64_t begin = scalar_address(region, located ? first : 0);
    uint64_t last = scalar_address(region, located ? __ldcg(&tally.last) : scalars - 1);
    if (region.indirect || last < begin) {
        last = begin; // what lies between two such batches belongs to someone else
    }
    return {counts,
            begin,
            last + (1U << region.scalar_shift),
            {{scalars / parts, located ? first / parts : SCAN_UNKNOWN_INDEX}}};
}

__device__ inline void publish(const ScanLaunch &launch) {
    ScanTally *tallies = workspace_of(launch).tallies;
    BadCounts before = {}, stale = {}, fresh = {};
    if (threadIdx.x < launch.region_count) {
        before = load_counts(tallies[threadIdx.x].before);
        stale = load_counts(tallies[threadIdx.x].stale);
        fresh = load_counts(tallies[threadIdx.x].fresh);
    }
    if (threadIdx.x < WARP) {
        BadCounts written = new_values(fresh, stale, before);
        write_record(launch.target, {gather_magnitudes(launch), any(written), any(stale)}, 0, [&] {
            return locate(launch.regions[threadIdx.x], tallies[threadIdx.x], written);
        });
    }

    if (__syncthreads_or(any(before) || any(fresh))) {
        clear_words(reinterpret_cast<uint32_t *>(tallies),
                    launch.region_count * sizeof(ScanTally) / sizeof(uint32_t));
        if (__syncthreads_or(any(before))) {
            clear_words(reinterpret_cast<uint32_t *>(launch.place_map), launch.place_words);
        }
        __threadfence();
    }
    release_record(launch.target);
}

#endif
