#include "tests/benchmark/per_tensor_check.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <err.h>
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
                             Counts *all_counts, Values *all_values, int *found) {
    Figures all = no_figures();
    for (int i = 0; i < blocks; i++) {
        all = combine(all, {counts[i], values[i]});
    }
    *all_counts = all.counts;
    *all_values = all.values;
    if (all.counts.nan > 0 || all.counts.inf > 0) {
        *found = 1;
    }
}

constexpr int VECTOR_THREADS = 256, VECTORS_PER_THREAD = 4;

// `exponents` has the exponent bits of each element in a word. Adding 1 to an exponent carries into
// the sign's place only for NaN and Inf.
template <typename T>
__global__ void find_non_finite(const T *data, int64_t count, unsigned exponents, int *found) {
    constexpr int64_t PER_VECTOR = sizeof(uint4) / sizeof(T);
    unsigned ones = exponents & ~(exponents << 1), carries = 0;
    int64_t vectors = count / PER_VECTOR;
    int64_t first = (int64_t)blockIdx.x * VECTOR_THREADS * VECTORS_PER_THREAD + threadIdx.x;
    uint4 loaded[VECTORS_PER_THREAD];
    for (int64_t i = 0; i < VECTORS_PER_THREAD; i++) {
        int64_t index = first + i * VECTOR_THREADS;
        loaded[i] = index < vectors ? ((const uint4 *)data)[index] : uint4{};
    }
    for (uint4 words : loaded) {
        carries |= ((words.x & exponents) + ones) | ((words.y & exponents) + ones) |
                   ((words.z & exponents) + ones) | ((words.w & exponents) + ones);
    }
    int64_t in_tail = vectors * PER_VECTOR + first;
    if ((carries & ~exponents) || (in_tail < count && !isfinite((float)data[in_tail]))) {
        *found = 1;
    }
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

static int *found_on_device;

static void end_if(bool is_found) {
    if (is_found) {
        errx(EXIT_FAILURE, "the per-tensor checker found NaN or Inf");
    }
}

template <typename T>
static void check(CheckLevel level, const T *data, int64_t count, unsigned exponents,
                  cudaStream_t stream) {
    if (level == LEVEL_VECTORISED) {
        size_t per_block = sizeof(uint4) / sizeof(T) * VECTOR_THREADS * VECTORS_PER_THREAD;
        find_non_finite<<<(count + per_block - 1) / per_block, VECTOR_THREADS, 0, stream>>>(
            data, count, exponents, found_on_device);
        return;
    }
    Pooled<Counts> counts, all_counts;
    Pooled<Values> values, all_values;
    int64_t wanted = (count + THREADS - 1) / THREADS;
    int blocks = wanted < MAX_BLOCKS ? (int)wanted : MAX_BLOCKS;
    find_figures<<<blocks, THREADS, 0, stream>>>(data, count, counts.data, values.data);
    fold_figures<<<1, 1, 0, stream>>>(counts.data, values.data, blocks, all_counts.data,
                                      all_values.data, found_on_device);
    if (level == LEVEL_WAITS) {
        Counts found;
        CHECK(
            cudaMemcpyAsync(&found, all_counts.data, sizeof found, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        end_if(found.nan > 0 || found.inf > 0);
    }
}

CheckLevel per_tensor_check_level(const char *name) {
    const char *const names[] = {"off", "0", "1", "vectorised"};
    for (int level = LEVEL_OFF; level <= LEVEL_VECTORISED; level++) {
        if (strcmp(name, names[level]) == 0) {
            return (CheckLevel)level;
        }
    }
    errx(EXIT_FAILURE, "no per-tensor checker is named '%s'", name);
}

void per_tensor_check_prepare(CheckLevel level) {
    if (level != LEVEL_OFF) {
        found_on_device = device_array<int>(1);
        while (pooled < POOL_BLOCKS) {
            pool[pooled++] = device_array<Counts>(MAX_BLOCKS);
        }
    }
}

void per_tensor_check(CheckLevel level, const void *data, cudaDataType type, int64_t count,
                      cudaStream_t stream) {
    if (level == LEVEL_OFF) {
        return;
    }
    if (type == CUDA_R_16F) {
        check(level, (const __half *)data, count, 0x7c007c00, stream);
    } else if (type == CUDA_R_16BF) {
        check(level, (const __nv_bfloat16 *)data, count, 0x7f807f80, stream);
    } else {
        check(level, (const float *)data, count, 0x7f800000, stream);
    }
    CHECK(cudaGetLastError());
}

void per_tensor_check_finish(void) {
    int found = 0;
    CHECK(cudaDeviceSynchronize());
    if (found_on_device) {
        CHECK(cudaMemcpy(&found, found_on_device, sizeof found, cudaMemcpyDeviceToHost));
    }
    end_if(found);
}
