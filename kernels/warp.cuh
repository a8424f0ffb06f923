// Reductions over a whole warp, and the 64-bit atomics that take their results.
#ifndef FIRSTNAN_KERNELS_WARP_CUH
#define FIRSTNAN_KERNELS_WARP_CUH

#include "kernels/record.cuh"

__device__ inline void add_count(uint64_t &total, uint64_t count) {
    if (count != 0) {
        atomicAdd(reinterpret_cast<unsigned long long *>(&total), count);
    }
}

__device__ inline void raise_to(uint64_t &largest, uint64_t value) {
    atomicMax(reinterpret_cast<unsigned long long *>(&largest), value);
}

__device__ inline uint64_t warp_max(uint64_t value) {
#pragma unroll 1
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
    return value;
}

__device__ inline void warp_add_to(uint64_t &total, uint64_t count) {
#pragma unroll 1
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        count += __shfl_xor_sync(WHOLE_WARP, count, distance);
    }
    if (threadIdx.x % WARP == 0) {
        add_count(total, count);
    }
}

__device__ inline void warp_raise_to(uint64_t &largest, uint64_t value) {
    value = warp_max(value);
    if (threadIdx.x % WARP == 0) {
        raise_to(largest, value);
    }
}

#endif
