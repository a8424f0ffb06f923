#include "tests/benchmark/per_tensor_check.h"

#include <cuda_fp16.h>
#include <float.h>
#include <pthread.h>

#include "tests/programs/support.h"

constexpr int THREADS = 1024, MAX_BLOCKS = 128, WARP = 32;

struct Counts {
    int64_t nan, inf, zero;
};

struct Values {
    float min, max, mean;
};

struct Figures {
    Counts counts;
    Values values;
};

__device__ static Figures no_figures() {
    return {{0, 0, 0}, {FLT_MAX, -FLT_MAX, 0}};
}

__device__ static Figures combine(Figures a, Figures b) {
    return {
        {a.counts.nan + b.counts.nan, a.counts.inf + b.counts.inf, a.counts.zero + b.counts.zero},
        {fminf(a.values.min, b.values.min), fmaxf(a.values.max, b.values.max),
         a.values.mean + b.values.mean}};
}

__device__ static Figures across_warp(Figures own) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        auto other = [=](auto figure) { return __shfl_xor_sync(~0u, figure, distance); };
        own =
            combine(own, {{other(own.counts.nan), other(own.counts.inf), other(own.counts.zero)},
                          {other(own.values.min), other(own.values.max), other(own.values.mean)}});
    }
    return own;
}

template <typename T>
__global__ void __launch_bounds__(THREADS)
    find_figures(const T *data, int64_t count, Counts *counts, Values *values) {
    __shared__ Figures of_warp[THREADS / WARP];
    Figures own = no_figures();
    float weight = 1 / (float)count;
    int64_t stride = (int64_t)gridDim.x * THREADS;
    for (int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x; i < count; i += stride) {
        float value = data[i];
        own = combine(own,
                      {{isnan(value), isinf(value), value == 0}, {value, value, value * weight}});
    }
    own = across_warp(own);
    if (threadIdx.x % WARP == 0) {
        of_warp[threadIdx.x / WARP] = own;
    }
    __syncthreads();
    if (threadIdx.x < WARP) {
        own = across_warp(of_warp[threadIdx.x]);
    }
    if (threadIdx.x == 0) {
        counts[blockIdx.x] = own.counts;
        values[blockIdx.x] = own.values;
    }
}

__global__ void fold_figures(const Counts *counts, const Values *values, int blocks,
                             Counts *all_counts, Values *all_values) {
    Figures all = no_figures();
    for (int i = 0; i < blocks; i++) {
        all = combine(all, {counts[i], values[i]});
    }
    *all_counts = all.counts;
    *all_values = all.values;
}

// The cheapest pool there can be: a locked stack of blocks of one size, reused in stream order.
constexpr int POOL_BLOCKS = 4;
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static void *pool[POOL_BLOCKS];
static int pooled;

template <typename T>
struct Pooled {
    T *data;

    Pooled() {
        pthread_mutex_lock(&pool_lock);
        data = (T *)pool[--pooled];
        pthread_mutex_unlock(&pool_lock);
    }

    ~Pooled() {
        pthread_mutex_lock(&pool_lock);
        pool[pooled++] = data;
        pthread_mutex_unlock(&pool_lock);
    }
};

void per_tensor_check_prepare(void) {
    while (pooled < POOL_BLOCKS) {
        pool[pooled++] = device_array<Counts>(MAX_BLOCKS);
    }
}

void per_tensor_check(CheckLevel level, const void *data, cudaDataType type, int64_t count,
                      cudaStream_t stream) {
    Pooled<Counts> counts, all_counts;
    Pooled<Values> values, all_values;
    int64_t wanted = (count + THREADS - 1) / THREADS;
    int blocks = wanted < MAX_BLOCKS ? (int)wanted : MAX_BLOCKS;
    if (type == CUDA_R_16F) {
        find_figures<<<blocks, THREADS, 0, stream>>>((const __half *)data, count, counts.data,
                                                     values.data);
    } else {
        find_figures<<<blocks, THREADS, 0, stream>>>((const float *)data, count, counts.data,
                                                     values.data);
    }
    fold_figures<<<1, 1, 0, stream>>>(counts.data, values.data, blocks, all_counts.data,
                                      all_values.data);
    if (level == LEVEL_WAITS) {
        Counts found;
        CHECK(
            cudaMemcpyAsync(&found, all_counts.data, sizeof found, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        if (found.nan > 0 || found.inf > 0) {
            fputs("level 0 found NaN or Inf\n", stderr);
            exit(EXIT_FAILURE);
        }
    }
}
