// The end of a scan: the last block gathers the others' results, writes the op's record to host
// memory, and leaves the workspace ready for the stream's next op.
#ifndef FIRSTNAN_KERNELS_SCAN_PUBLISH_CUH
#define FIRSTNAN_KERNELS_SCAN_PUBLISH_CUH

#include "kernels/scan_layout.cuh"

constexpr unsigned WARP = 32;
constexpr unsigned WHOLE_WARP = 0xffffffff;
static_assert(SCAN_MAX_REGIONS <= WARP, "one lane publishes each region");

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

__device__ inline bool any(const BadCounts &counts) {
    return (counts.nan | counts.pos_inf | counts.neg_inf) != 0;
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
    return {counts, scalars / parts, located ? first / parts : SCAN_UNKNOWN_INDEX, begin,
            last + (1U << region.scalar_shift)};
}

// Run by one warp, a lane for each region. Host memory takes no atomics, and needs none: scans
// that share a record are on one stream.
__device__ inline void write_record(const ScanLaunch &launch, const BadCounts &stale,
                                    const BadCounts &written) {
    ScanRecord &record = *reinterpret_cast<ScanRecord *>(launch.record);
    unsigned lane = threadIdx.x;
    uint64_t magnitude = gather_magnitudes(launch);
    uint64_t earlier_bad_calls = launch.merge ? __ldcv(&record.bad_calls) : 0;
    unsigned bad_regions = __ballot_sync(WHOLE_WARP, any(written));
    unsigned stale_regions = __ballot_sync(WHOLE_WARP, any(stale));
    bool is_first_bad = bad_regions != 0 && earlier_bad_calls == 0;
    __syncwarp();

    if (lane < launch.region_count) {
        uint64_t earlier = launch.merge ? __ldcv(&record.magnitudes[lane]) : 0;
        record.magnitudes[lane] = max(magnitude, earlier);
    }
    if (is_first_bad && any(written)) {
        record.bad[lane] =
            locate(launch.regions[lane], workspace_of(launch).tallies[lane], written);
    }
    if (lane == 0) {
        record.bad_calls = earlier_bad_calls + (bad_regions != 0);
        record.nonfinite_regions = bad_regions | stale_regions;
        if (is_first_bad) {
            record.bad_regions = bad_regions;
            record.stale_regions = stale_regions;
            record.bad_sequence = launch.sequence;
            record.bad_call = launch.call;
        }
    }
    __syncwarp();
    __threadfence_system();
    if (lane == 0) {
        *static_cast<volatile uint64_t *>(&record.sequence) = launch.sequence;
    }
}

__device__ inline void clear_words(uint32_t *words, unsigned count) {
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
        words[i] = 0;
    }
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
        write_record(launch, stale, new_values(fresh, stale, before));
    }

    if (__syncthreads_or(any(before) || any(fresh))) {
        clear_words(reinterpret_cast<uint32_t *>(tallies),
                    launch.region_count * sizeof(ScanTally) / sizeof(uint32_t));
        if (__syncthreads_or(any(before))) {
            clear_words(reinterpret_cast<uint32_t *>(launch.place_map), launch.place_words);
        }
    }
}

#endif
