// Faults whose evidence is known exactly, and a model that keeps all its tensors in one arena.
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "tests/programs/support.h"

__device__ static unsigned thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void inverse_root(float *out, const float *in, const int *order, const float *) {
    out[threadIdx.x] = rsqrtf(in[order[threadIdx.x]]);
}

__global__ void gather(float *out, const float *in, const int *order) {
    out[threadIdx.x] = 2 * in[order[threadIdx.x]];
}

__global__ void root_in_place(float *values, float shift) {
    values[threadIdx.x] = sqrtf(values[threadIdx.x]) - shift;
}

__global__ void move_bits(uint2 *to, const uint2 *from) {
    to[threadIdx.x] = from[threadIdx.x];
}

__global__ void relu(float *values) {
    values[threadIdx.x] = fmaxf(values[threadIdx.x], 0);
}

__global__ void narrow(__nv_bfloat16 *brain, __nv_fp8_e4m3 *eight, const float *in) {
    brain[threadIdx.x] = __float2bfloat16(in[threadIdx.x]);
    eight[threadIdx.x] = __nv_fp8_e4m3(in[threadIdx.x]);
}

// `weights` is only read, though the signature does not say so.
// NOLINTNEXTLINE(readability-non-const-parameter)
__global__ void layer(float *out, const float *in, float *weights, float shift, unsigned seed) {
    unsigned i = thread_index();
    out[i] = in[i] * weights[i] + shift + static_cast<float>(seed % 2);
}

__global__ void spread(float *out, float value) {
    out[thread_index()] = value + static_cast<float>(thread_index());
}

__global__ void divide_at(float *out, const int *place, float dividend, float divisor) {
    out[*place] = dividend / divisor;
}

static int setting(const char *name, int fallback) {
    const char *value = getenv(name);
    return value ? static_cast<int>(strtol(value, nullptr, 10)) : fallback;
}

template <typename T, size_t count>
static T *uploaded(const T (&values)[count]) {
    T *array = device_array<T>(count);
    CHECK(cudaMemcpy(array, values, sizeof values, cudaMemcpyHostToDevice));
    return array;
}

static cublasHandle_t new_handle() {
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));
    return handle;
}

// C is 2 x 3, and its middle column comes out bad. A is 2 x 2, with NaN in its padding.
static void multiply(float middle, float beta) {
    const float alpha = 1;
    float *a = uploaded({2.0F, 3.0F, NAN, -4.0F, 0.0F, NAN});
    float *b = uploaded({1.0F, -0.5F, middle, 0.0F, 0.0F, 7.0F});
    float *c = uploaded({1.0F, 2.0F, 3.0F, 4.0F, 5.0F, -6.0F});
    CHECK(cublasSgemm(new_handle(), CUBLAS_OP_N, CUBLAS_OP_N, 2, 3, 2, &alpha, a, 3, b, 2, &beta, c,
                      2));
}

static void gemm_overflows() {
    multiply(0x1p127F, 0);
}

static void gemm_reads_nan() {
    multiply(NAN, 0);
}

static void gemm_in_place() {
    multiply(0x1p127F, 1);
}

static void batches_through_pointers() {
    const float alpha = 1, beta = 0;
    float **a = uploaded({uploaded({1.0F, 2.0F}), uploaded({-3.0F, 0x1p127F})});
    float **b = uploaded({uploaded({4.0F}), uploaded({5.0F})});
    float **c = uploaded({device_array<float>(2), device_array<float>(2)});
    CHECK(cublasSgemmBatched(new_handle(), CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, 1, &alpha, a, 2, b, 1,
                             &beta, c, 2, 2));
}

// The lower triangle of C is neither read nor written.
static void upper_triangle() {
    const float alpha = 1, beta = 1;
    CHECK(cublasSsyrk(new_handle(), CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, 2, 1, &alpha,
                      uploaded({2.0F, 3.0F}), 2, &beta, uploaded({1.0F, NAN, 10.0F, 20.0F}), 2));
}

// The last pointer is never used, and leads nowhere.
static void negative_variance() {
    float *freed = device_array<float>(4), *in = uploaded({4.0F, -0.25F, 0.0F, 16.0F});
    float *out = device_array<float>(3);
    int *order = uploaded({3, 1, 0});
    CHECK(cudaFree(freed));
    inverse_root<<<1, 3>>>(out, in, order, freed);
}

// The second call is the first to meet a negative value.
static void negative_in_place() {
    float *values = uploaded({1.0F, 36.0F, 121.0F});
    for (int call = 1; call <= setting("CALLS", 2); call++) {
        root_in_place<<<1, 3>>>(values, 2);
    }
}

static void erased_in_place() {
    float *values = uploaded({-1.0F, 4.0F});
    root_in_place<<<1, 2>>>(values, 0);
    relu<<<1, 2>>>(values);
}

static void moved_as_integers() {
    float *values = uploaded({-1.0F, 4.0F}), *copy;
    CHECK(cudaMalloc(&copy, 2 * sizeof(float)));
    root_in_place<<<1, 2>>>(values, 0);
    move_bits<<<1, 1>>>(reinterpret_cast<uint2 *>(copy), reinterpret_cast<uint2 *>(values));
    gather<<<1, 2>>>(device_array<float>(2), copy, uploaded({0, 1}));
}

static void narrow_formats() {
    narrow<<<1, 3>>>(device_array<__nv_bfloat16>(3), device_array<__nv_fp8_e4m3>(3),
                     uploaded({-1.5F, 0x1p-9F, 448.0F}));
}

static void gather_from_the_front() {
    gather<<<1, 2>>>(device_array<float>(9), uploaded({1.0F, 2.0F, 3.0F, 4.0F}),
                     uploaded({2, 1, 3}));
}

// More than one copy to the host takes. Element i is i + 1.
static void long_vector() {
    spread<<<1025, 1024>>>(device_array<float>(size_t{1025} * 1024), 1);
}

static void two_call_sites() {
    float *out = device_array<float>(2);
    spread<<<1, 2>>>(out, 1);
    spread<<<1, 2>>>(out, 5);
}

constexpr int WIDTH = 256, BLOCKS = 4, LAYERS = 16;

// Each layer's activations, then scratch, which one launch fills and many use a little of.
static void arena_model() {
    float *weights = device_array<float>(size_t{LAYERS} * WIDTH, 0x3e);
    float *arena = device_array<float>(size_t{LAYERS + 1 + 16} * WIDTH);
    float *scratch = arena + size_t{LAYERS + 1} * WIDTH;
    for (int step = 1; step <= setting("STEPS", 1); step++) {
        auto shift = static_cast<float>(step);
        for (size_t i = 0; i < LAYERS; i++) {
            layer<<<BLOCKS, WIDTH / BLOCKS>>>(arena + (i + 1) * WIDTH, arena + i * WIDTH,
                                              weights + i * WIDTH, shift,
                                              0x9e3779b9U * step | 1U << 31);
            spread<<<1, 32>>>(scratch, shift + static_cast<float>(i));
        }
        spread<<<16, WIDTH>>>(scratch, -shift);
        CHECK(cudaDeviceSynchronize());
    }
}

// A scatter into the first of two tensors moves to PLACE at step 5, and writes NaN from then on.
static void scatter_moves() {
    float *arena = device_array<float>(size_t{2} * WIDTH);
    int *place = device_array<int>(1), far = setting("PLACE", 0);
    for (int step = 1; step <= setting("STEPS", 1); step++) {
        if (step == 5) {
            CHECK(cudaMemcpy(place, &far, sizeof far, cudaMemcpyHostToDevice));
        }
        spread<<<1, WIDTH>>>(arena + WIDTH, static_cast<float>(step));
        divide_at<<<1, 1>>>(arena, place, step < 5 ? static_cast<float>(step) : 0,
                            step < 5 ? 1 : 0);
        CHECK(cudaDeviceSynchronize());
    }
}

// Kernels, a GEMM, an event and a wait in each step.
static void steady_steps() {
    constexpr int SIDE = 64, ELEMENTS = SIDE * SIDE;
    const float alpha = 1, beta = 0;
    cublasHandle_t handle = new_handle();
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    float *in = device_array<float>(ELEMENTS), *out = device_array<float>(ELEMENTS);
    for (int step = 1; step <= setting("STEPS", 1); step++) {
        for (int i = 0; i < 63; i++) {
            spread<<<BLOCKS, WIDTH>>>(in, static_cast<float>(step + i));
        }
        CHECK(cudaEventRecord(event));
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, 1, &alpha, in, SIDE, in, 1,
                          &beta, out, SIDE));
        CHECK(cudaDeviceSynchronize());
    }
}

// The host never waits. Three steps near the end make a NaN, which the next step copies and reads.
static void far_ahead() {
    float *made = uploaded({1.0F}), *copy = device_array<float>(1), *out = device_array<float>(1);
    int *zero = device_array<int>(1), steps = setting("STEPS", 1);
    for (int step = 1; step <= steps; step++) {
        bool is_bad = step == steps - 9 || step == steps - 7 || step == steps - 3;
        CHECK(cudaMemcpyAsync(copy, made, sizeof(float), cudaMemcpyDeviceToDevice));
        inverse_root<<<1, 1>>>(out, copy, zero, nullptr);
        divide_at<<<1, 1>>>(made, zero, is_bad ? 0 : 1, is_bad ? 0 : 1);
    }
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(gemm_overflows),
                                         SCENARIO(gemm_reads_nan),
                                         SCENARIO(gemm_in_place),
                                         SCENARIO(batches_through_pointers),
                                         SCENARIO(negative_variance),
                                         SCENARIO(negative_in_place),
                                         SCENARIO(erased_in_place),
                                         SCENARIO(narrow_formats),
                                         SCENARIO(gather_from_the_front),
                                         SCENARIO(upper_triangle),
                                         SCENARIO(moved_as_integers),
                                         SCENARIO(long_vector),
                                         SCENARIO(two_call_sites),
                                         SCENARIO(arena_model),
                                         SCENARIO(scatter_moves),
                                         SCENARIO(steady_steps),
                                         SCENARIO(far_ahead)};
    int status = RUN_SCENARIO(scenarios, argc, argv);
    CHECK(cudaDeviceSynchronize());
    return status;
}
