// Kernels that between them store floats in every way that a twin can see. Each takes its buffers
// and then `n`, the scalars in each, a multiple of 8. It needs at least `n` threads, in blocks of
// at most 64, reads all of each input, and writes each scalar of an output at most once.
#ifndef FIRSTNAN_TESTS_UNIT_TWINS_CORPUS_CUH
#define FIRSTNAN_TESTS_UNIT_TWINS_CORPUS_CUH

#include <cassert>
#include <cstdio>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

constexpr int CORPUS_MAX_BLOCK = 64;
constexpr int CORPUS_MAX_SCALARS = 256;

__device__ inline int thread_index() {
    return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

// NOLINTBEGIN(readability-non-const-parameter): it does not see what inline assembly writes

// Formats

__global__ void scale_f32(float *out, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        out[i] = 3 * in[i];
    }
}

__global__ void blend_f64(double *out, const double *a, const double *b, int n) {
    int i = thread_index();
    if (i < n) {
        out[i] = 0.5 * a[i] + b[i];
    }
}

__global__ void narrow_all(__half *half, __nv_bfloat16 *brain, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        half[i] = __float2half(in[i] * 2000); // overflows now and then
        brain[i] = __float2bfloat16(in[i]);
    }
}

__global__ void narrow_fp8(__nv_fp8_e4m3 *e4m3, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        e4m3[i] = __nv_fp8_e4m3(in[i]);
    }
}

__global__ void widen_all(float *out, const __half *half, const __nv_bfloat16 *brain, int n) {
    int i = thread_index();
    if (i < n) {
        out[i] = __half2float(half[i]) - __bfloat162float(brain[i]);
    }
}

// Vectors

__global__ void vector_f32(float4 *out, const float4 *in, int n) {
    int i = thread_index();
    if (i < n / 4) {
        float4 x = in[i];
        out[i] = make_float4(x.w * 2, x.z + 1, x.y * x.y, -x.x);
    }
}

__global__ void vector_half2(__half2 *out, const __half2 *a, const __half2 *b, int n) {
    int i = thread_index();
    if (i < n / 2) {
        out[i] = __hadd2(a[i], b[i]);
    }
}

// Only the signature tells what these copies move.
template <typename Scalar, typename Carrier>
__device__ void copy_as(Scalar *out, const Scalar *in, int n) {
    int i = thread_index();
    if (i < static_cast<int>(n * sizeof(Scalar) / sizeof(Carrier))) {
        reinterpret_cast<Carrier *>(out)[i] = reinterpret_cast<const Carrier *>(in)[i];
    }
}

__global__ void bf16_as_float4(__nv_bfloat16 *out, const __nv_bfloat16 *in, int n) {
    copy_as<__nv_bfloat16, float4>(out, in, n);
}

__global__ void f16_as_long(__half *out, const __half *in, int n) {
    copy_as<__half, long long>(out, in, n);
}

__global__ void f64_as_int4(double *out, const double *in, int n) {
    copy_as<double, int4>(out, in, n);
}

__global__ void e5m2_as_int(__nv_fp8_e5m2 *out, const __nv_fp8_e5m2 *in, int n) {
    copy_as<__nv_fp8_e5m2, int>(out, in, n);
}

__global__ void e4m3_as_short(__nv_fp8_e4m3 *out, const __nv_fp8_e4m3 *in, int n) {
    copy_as<__nv_fp8_e4m3, short>(out, in, n);
}

__global__ void bf16_in_float4(__nv_bfloat16 *out, const float *in, int n) {
    int i = thread_index();
    if (i < n / 8) {
        float4 carrier;
        for (int k = 0; k < 8; k++) {
            reinterpret_cast<__nv_bfloat16 *>(&carrier)[k] = __float2bfloat16(in[8 * i + k]);
        }
        reinterpret_cast<float4 *>(out)[i] = carrier;
    }
}

// Values

__global__ void built_from_integers(float *out, int n) {
    int i = thread_index();
    if (i < n) {
        out[i] = __int_as_float((i + 56) << 23 | i % 2);
    }
}

__global__ void ballots_in_arena(float *out, __half *arena, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        out[i] = in[i] * 2;
        reinterpret_cast<unsigned *>(arena)[i] = __ballot_sync(1U << threadIdx.x % 32, in[i] > 0);
    }
}

__global__ void causal_mask(float *out, int n) {
    int i = thread_index();
    if (i < n && i % 3 == 0) {
        out[i] = -INFINITY;
    }
}

__global__ void halves_through_void(void *out, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        static_cast<__half *>(out)[i] = __float2half(in[i]);
    }
}

__global__ void counter_in_scratch(float *out, float *scratch, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        int *counters = reinterpret_cast<int *>(scratch);
        counters[i] = counters[i] - 1 - i;
        atomicSub(&counters[i], 1);
        out[i] = in[i];
    }
}

__global__ void best_and_index(float *out, int *where, const float *in, int n) {
    __shared__ float values[CORPUS_MAX_BLOCK];
    __shared__ int indices[CORPUS_MAX_BLOCK];
    int i = thread_index();
    unsigned mirror = blockDim.x - 1 - threadIdx.x;
    values[mirror] = i < n ? in[i] + 1 : 0;
    indices[mirror] = -i;
    __syncthreads();
    if (i < n) {
        out[i] = values[mirror];
        where[i] = indices[threadIdx.x];
    }
}

// Control flow

__global__ void predicated(float *out, const float *in, int n) {
    int i = thread_index();
    float x = 0;
    asm volatile("{ .reg .pred p; setp.lt.s32 p, %2, %3; @p ld.global.f32 %0, [%1]; }"
                 : "+f"(x)
                 : "l"(in + i), "r"(i), "r"(n));
    asm volatile("{ .reg .pred p; setp.ge.s32 p, %2, %3; @!p st.global.f32 [%0], %1; }"
                 :
                 : "l"(out + i), "f"(x), "r"(i % 2 ? i : n), "r"(n));
}

__global__ void strided_loop(float *out, const float *in, int n) {
    for (int i = thread_index(); i < n && thread_index() < 7; i += 7) {
        __stcs(&out[i], in[i] - 1);
    }
}

__global__ void leaves_before_barrier(float *out, const float *in, int n) {
    extern __shared__ float staged[];
    int i = thread_index();
    if (i >= n) {
        return;
    }
    staged[threadIdx.x] = in[i];
    if (i % 5 == 0) {
        out[i] = staged[threadIdx.x];
        return;
    }
    __syncthreads();
    out[i] = staged[threadIdx.x] * 2;
}

// Products that ptxas fuses

__global__ void __launch_bounds__(CORPUS_MAX_BLOCK, 2)
    descend(float *weights, const float *gradients, int n) {
    int i = thread_index();
    if (i < n) {
        weights[i] -= 0.37F * gradients[i];
    }
}

__global__ void product_across_store(float *first, float *second, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        float x = in[i];
        float product;
        asm volatile("mul.f32 %0, %1, %1;" : "=f"(product) : "f"(x));
        asm volatile("st.global.f32 [%0], %1;" : : "l"(first + i), "f"(x));
        asm volatile("sub.f32 %0, %1, %0;" : "+f"(x) : "f"(product));
        second[i] = x;
    }
}

// Atomics

__global__ void add_f32(float *sums, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        atomicAdd(&sums[i], in[i] * 0.5F);
    }
}

__global__ void reduce_f64(double *sums, const double *in, int n) {
    int i = thread_index();
    if (i < n) {
        asm volatile("red.global.add.f64 [%0], %1;" : : "l"(sums + i), "d"(in[i]));
    }
}

__global__ void add_half2(__half2 *sums, const __half2 *in, int n) {
    int i = thread_index();
    if (i < n / 2) {
        atomicAdd(&sums[i], in[i]);
    }
}

__global__ void swap_in(float *out, float *olds, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        olds[i] = atomicExch(&out[i], in[i]);
    }
}

// Half of the swaps fail, and so store nothing.
__global__ void compare_and_swap(float *out, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        atomicCAS(reinterpret_cast<int *>(&out[i]), i % 2, __float_as_int(in[i] + 1));
    }
}

// Negative values lose to the zeros that are there.
__global__ void max_as_int(float *out, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        atomicMax(reinterpret_cast<int *>(&out[i]), __float_as_int(in[i] * 2));
    }
}

// Addresses

struct Views {
    __half *out;
    const __half *in;
};

__global__ void through_struct(Views views, int n) {
    int i = thread_index();
    if (i < n) {
        views.out[i] = __float2half(__half2float(views.in[i]) + 1);
    }
}

__global__ void through_table(float *const *outs, const float *const *ins, int n) {
    int i = thread_index();
    if (i < n) {
        outs[0][i] = ins[0][i] * 2;
    }
}

__global__ void global_or_shared(float *out, const float *in, int n) {
    __shared__ float spare[CORPUS_MAX_BLOCK];
    int i = thread_index();
    if (i < n) {
        float *target = i % 2 ? &out[i] : &spare[threadIdx.x];
        *static_cast<volatile float *>(target) = in[i];
    }
}

__device__ float corpus_results[CORPUS_MAX_SCALARS];
__constant__ float corpus_factors[CORPUS_MAX_SCALARS];
__managed__ float corpus_offsets[CORPUS_MAX_SCALARS];

__global__ void through_variables(int n) {
    int i = thread_index();
    if (i < n) {
        corpus_results[i] = corpus_factors[i] + corpus_offsets[i];
    }
}

// Calls

__device__ __attribute__((noinline)) void put(float *target, float value) {
    *target = value;
}

__global__ void calls_twice(float *first, float *second, const float *in, int n) {
    int i = thread_index();
    if (i < n) {
        float local;
        put(&local, in[i]);
        put(&first[i], local);
        put(&second[i], 1 / local);
    }
}

__device__ __attribute__((noinline)) void copy_down(float *out, const float *in, int count) {
    if (count > 0) {
        copy_down(out + 1, in + 1, count - 1);
        *out = *in;
    }
}

__global__ void recursive(float *out, const float *in, int n) {
    int first = 4 * thread_index();
    if (first < n) {
        copy_down(out + first, in + first, 4);
    }
}

__global__ void uses_runtime(float *out, const float *in, int n) {
    int i = thread_index();
    assert(n > 0);
    if (i == n + 1000) {
        printf("thread %d\n", i);
    }
    if (i < n) {
        void *volatile block = malloc(16);
        out[i] = block ? sinf(in[i] * 1e6F) : 0; // such angles need the math library's table
        free(block);
    }
}

// NOLINTEND(readability-non-const-parameter)

#endif
