// What the model's kernels share: 16-byte loads and stores, and reductions in a fixed order.
#ifndef FIRSTNAN_TESTS_BENCHMARK_GPT2_DEVICE_CUH
#define FIRSTNAN_TESTS_BENCHMARK_GPT2_DEVICE_CUH

#include <cuda_bf16.h>
#include <float.h>

using bf16 = __nv_bfloat16;

constexpr int WARP = 32, WARPS = 8, THREADS = WARPS * WARP, PACK = 8;

// These are the values of 16 bytes of bf16.
struct Pack {
    float at[PACK];
};

__device__ inline Pack load_pack(const bf16 *from) {
    uint4 bits = *(const uint4 *)from;
    Pack pack;
    for (int i = 0; i < PACK; i++) {
        pack.at[i] = __bfloat162float(((const bf16 *)&bits)[i]);
    }
    return pack;
}

__device__ inline void store_pack(bf16 *to, const Pack &pack) {
    uint4 bits;
    for (int i = 0; i < PACK; i++) {
        ((bf16 *)&bits)[i] = __float2bfloat16(pack.at[i]);
    }
    *(uint4 *)to = bits;
}

__device__ inline Pack operator+(Pack a, const Pack &b) {
    for (int i = 0; i < PACK; i++) {
        a.at[i] += b.at[i];
    }
    return a;
}

__device__ inline size_t thread_index() {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int lane() {
    return (int)threadIdx.x % WARP;
}

__device__ inline int warp() {
    return (int)threadIdx.x / WARP;
}

struct Sum {
    __device__ float operator()(float a, float b) const {
        return a + b;
    }
};

struct Max {
    __device__ float operator()(float a, float b) const {
        return fmaxf(a, b);
    }
};

template <typename Combine>
__device__ float across_lanes(float value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value = Combine()(value, __shfl_xor_sync(~0u, value, distance));
    }
    return value;
}

// Combines the values that the same lane holds in each warp of the block.
template <typename Combine, int BLOCK_WARPS = WARPS>
__device__ float across_warps(float value) {
    __shared__ float values[BLOCK_WARPS][WARP];
    values[warp()][lane()] = value;
    __syncthreads();
    value = values[0][lane()];
    for (int i = 1; i < BLOCK_WARPS; i++) {
        value = Combine()(value, values[i][lane()]);
    }
    __syncthreads();
    return value;
}

// A softmax needs the largest value of a row, and the sum of exp(value - largest).
struct Exponentials {
    float largest, sum;
};

// This is one thread's share of the first `count` values. The rest of the row is masked.
__device__ inline Exponentials sum_exponentials(const bf16 *row, int count, float scale, int thread,
                                                int threads) {
    Exponentials own = {-FLT_MAX, 0};
    for (int first = thread * PACK; first < count; first += threads * PACK) {
        Pack pack = load_pack(row + first);
        float largest = own.largest;
        for (int i = 0; i < PACK; i++) {
            pack.at[i] = first + i < count ? pack.at[i] * scale : -INFINITY;
            largest = fmaxf(largest, pack.at[i]);
        }
        own = {largest, own.sum * expf(own.largest - largest)};
        for (float value : pack.at) {
            own.sum += expf(value - largest);
        }
    }
    return own;
}

#endif
