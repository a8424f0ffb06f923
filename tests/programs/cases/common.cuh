// What the cases share: their sizes, copies to and from the host, and a few ordinary kernels.
#ifndef FIRSTNAN_TESTS_PROGRAMS_CASES_COMMON_CUH
#define FIRSTNAN_TESTS_PROGRAMS_CASES_COMMON_CUH

#include <cublas_v2.h>
#include <cuda_fp16.h>

#include "tests/programs/support.h"

constexpr int SIDE = 8, AREA = SIDE * SIDE;
constexpr int STEPS = 6, FAULTY_STEP = 4;

static bool is_healthy;
static const char *variant;

static bool is_variant(const char *name) {
    return strcmp(variant, name) == 0;
}

static bool is_faulty(int step) {
    return !is_healthy && step == FAULTY_STEP;
}

template <typename T>
static T *unfilled_array(size_t count) {
    T *array;
    CHECK(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

template <typename T, typename Element>
static void upload(T *array, int count, Element element) {
    T values[2 * AREA];
    for (int i = 0; i < count; i++) {
        values[i] = static_cast<T>(element(i));
    }
    CHECK(cudaMemcpy(array, values, count * sizeof(T), cudaMemcpyHostToDevice));
}

template <typename T>
static T *array_of(int count, float value) {
    T *array = unfilled_array<T>(count);
    upload(array, count, [=](int) { return value; });
    return array;
}

template <typename T>
static T download(const T *value) {
    T copy;
    CHECK(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDeviceToHost));
    return copy;
}

static cublasHandle_t blas() {
    static cublasHandle_t handle;
    if (!handle) {
        CHECK(cublasCreate(&handle));
    }
    return handle;
}

static void multiply(half *c, const half *a, const half *b) {
    const float one = 1, zero = 0;
    CHECK(cublasGemmEx(blas(), CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, CUDA_R_16F,
                       SIDE, b, CUDA_R_16F, SIDE, &zero, c, CUDA_R_16F, SIDE, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
}

static void multiply(float *c, const float *a, const float *b, int leading = SIDE) {
    const float one = 1, zero = 0;
    CHECK(cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, a, leading, b, SIDE,
                      &zero, c, leading));
}

template <typename T>
__global__ void mean(float *result, const T *values, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) {
        sum += static_cast<float>(values[i]);
    }
    *result = sum / static_cast<float>(count);
}

// Ends a step, as training does.
template <typename T>
static void print_loss(const T *values, int count = AREA) {
    static float *loss = unfilled_array<float>(1);
    mean<<<1, 1>>>(loss, values, count);
    printf("loss %g\n", download(loss));
}

// One thread for each row.
template <typename T>
__global__ void softmax(float *probabilities, const T *scores, int columns) {
    const T *in = scores + size_t{threadIdx.x} * columns;
    float *out = probabilities + size_t{threadIdx.x} * columns;
    float largest = -INFINITY, sum = 0;
    for (int i = 0; i < columns; i++) {
        largest = fmaxf(largest, static_cast<float>(in[i]));
    }
    for (int i = 0; i < columns; i++) {
        sum += expf(static_cast<float>(in[i]) - largest);
    }
    for (int i = 0; i < columns; i++) {
        out[i] = expf(static_cast<float>(in[i]) - largest) / sum;
    }
}

__global__ void descend(float *weights, const float *gradients, float rate) {
    weights[threadIdx.x] -= rate * gradients[threadIdx.x];
}

#endif
