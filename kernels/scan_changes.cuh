// Measures how far into a region a kernel changed anything, without a copy of the region.
//
// The region is cut into stretches that grow with their distance from its start. SCAN_BEFORE adds
// up a hash of each stretch, and SCAN_AFTER subtracts the new hash. A remainder means that the
// stretch changed.
#ifndef FIRSTNAN_KERNELS_SCAN_CHANGES_CUH
#define FIRSTNAN_KERNELS_SCAN_CHANGES_CUH

#include "kernels/scan_layout.cuh"
#include "kernels/warp.cuh"

// The inverse of scan_stretch_start.
__device__ inline unsigned stretch_of(uint64_t byte) {
    uint64_t vector = byte / SCAN_VECTOR_BYTES;
    unsigned shift = max(60 - __clzll(static_cast<long long>(vector)), 0);
    return min(shift * 8 + static_cast<unsigned>(vector >> shift), SCAN_LAST_STRETCH + 0U);
}

__device__ inline uint32_t *block_sums() {
    __shared__ uint32_t sums[SCAN_STRETCHES];
    return sums;
}

__device__ inline uint32_t *region_sums(const ScanLaunch &launch, unsigned index) {
    return reinterpret_cast<uint32_t *>(launch.sums) + size_t{index} * SCAN_STRETCHES;
}

// A thread's hash of the stretch that it is in.
struct Checksum {
    unsigned stretch = 0;
    uint32_t sum = 0;

    __device__ static uint32_t mix(uint32_t hash, uint32_t word) {
        hash = (hash ^ word) * 0x9e3779b1;
        return hash ^ hash >> 15;
    }

    // The position is hashed too, so that swapping two values counts as a change.
    __device__ void add(uint64_t last_byte, uint4 words) {
        if (stretch_of(last_byte) != stretch) {
            flush();
            stretch = stretch_of(last_byte);
        }
        sum += mix(mix(mix(mix(mix(0, last_byte), words.x), words.y), words.z), words.w);
    }

    __device__ void flush() {
        if (sum != 0) {
            atomicAdd(block_sums() + stretch, sum);
            sum = 0;
        }
    }
};

// These two are run by the whole block, around its share of region `index`.
__device__ inline void begin_sums() {
    clear_words(block_sums(), SCAN_STRETCHES);
    __syncthreads();
}

__device__ inline void end_sums(const ScanLaunch &launch, unsigned index) {
    __syncthreads();
#pragma unroll 1
    for (unsigned stretch = threadIdx.x; stretch < SCAN_STRETCHES; stretch += blockDim.x) {
        uint32_t sum = block_sums()[stretch];
        if (sum != 0) {
            atomicAdd(region_sums(launch, index) + stretch,
                      launch.mode == SCAN_BEFORE ? sum : -sum);
        }
    }
    __threadfence();
}

// The last block's first warp runs this. It leaves the sums at 0.
__device__ inline void publish_changes(const ScanLaunch &launch, ScanEvidence &evidence) {
#pragma unroll 1
    for (unsigned index = 0; index < launch.region_count; index++) {
        uint32_t *sums = region_sums(launch, index);
        unsigned changed = 0;
#pragma unroll 1
        for (unsigned stretch = threadIdx.x; stretch < SCAN_STRETCHES; stretch += WARP) {
            if (__ldcg(sums + stretch) != 0) {
                sums[stretch] = 0;
                changed = stretch + 1;
            }
        }
        changed = warp_max(changed);
        if (threadIdx.x == 0 && !launch.target.merge) {
            evidence.changed_stretches[index] = changed;
        }
    }
}

#endif
