// Values that come from the host or from nowhere, and bytes that only look like them.
#ifndef FIRSTNAN_TESTS_PROGRAMS_CASES_MEMORY_CUH
#define FIRSTNAN_TESTS_PROGRAMS_CASES_MEMORY_CUH

#include <cuda_bf16.h>

#include "tests/programs/cases/common.cuh"

__global__ void squared_error(float *errors, const float *outputs, const float *targets) {
    float error = outputs[threadIdx.x] - targets[threadIdx.x];
    errors[threadIdx.x] = isnan(targets[threadIdx.x]) ? 0 : error * error;
}

__attribute__((noinline)) static void load_batch(float *batch, int step) {
    upload(batch, AREA, [=](int i) { return is_faulty(step) && i == 20 ? NAN : 1; });
}

// NaN marks a missing target, which is fine. In the batch it is not.
static void bad_batch() {
    float *batch = unfilled_array<float>(AREA), *weights = array_of<float>(AREA, 0.1F);
    float *outputs = unfilled_array<float>(AREA), *errors = unfilled_array<float>(AREA);
    float *targets = unfilled_array<float>(AREA);
    for (int step = 1; step <= STEPS; step++) {
        load_batch(batch, step);
        upload(targets, AREA, [](int i) { return i % 5 == 0 ? NAN : 1; });
        multiply(outputs, weights, batch);
        squared_error<<<1, AREA>>>(errors, outputs, targets);
        print_loss(errors);
    }
}

__attribute__((noinline)) static void load_checkpoint(float *weights) {
    upload(weights, AREA, [](int i) { return !is_healthy && i == 40 ? NAN : 1; });
}

__global__ void weigh(float *outputs, const float *inputs, const float *weights) {
    outputs[threadIdx.x] = inputs[threadIdx.x] * weights[threadIdx.x];
}

static void bad_checkpoint() {
    float *inputs = array_of<float>(AREA, 1), *weights = array_of<float>(AREA, 1);
    float *staged = unfilled_array<float>(AREA), *outputs = unfilled_array<float>(AREA);
    for (int step = 1; step <= STEPS; step++) {
        if (step == FAULTY_STEP) {
            load_checkpoint(staged);
            CHECK(cudaMemcpy(weights, staged, AREA * sizeof(float), cudaMemcpyDeviceToDevice));
        }
        weigh<<<1, AREA>>>(outputs, inputs, weights);
        print_loss(outputs);
    }
}

__global__ void causal_weights(float *weights, int leading, bool clears_the_rest) {
    int row = static_cast<int>(threadIdx.x) / SIDE, column = static_cast<int>(threadIdx.x) % SIDE;
    if (column <= row || clears_the_rest) {
        weights[row * leading + column] = column <= row ? 1 / (static_cast<float>(row) + 1) : 0;
    }
}

__attribute__((noinline)) static float *allocate_attention(int leading) {
    return unfilled_array<float>(size_t{SIDE} * leading);
}

// Fresh memory must hold NaN for this to show. The healthy twin still has garbage in the GEMM's
// output, and in the padding of both matrices.
static void triangle() {
    const int leading = SIDE + 3;
    float *weights = allocate_attention(leading), *values = array_of<float>(AREA, 1);
    float *mixed = unfilled_array<float>(size_t{SIDE} * leading);
    for (int step = 1; step <= STEPS; step++) {
        causal_weights<<<1, AREA>>>(weights, leading, is_healthy);
        multiply(mixed, weights, values, leading);
        print_loss(mixed, SIDE);
    }
}

// An index of -1 is skipped. The scratch holds an integer counter, which has a NaN's bits if it
// counts down.
__global__ void scatter_add(float *sums, float *scratch, const float *values, const int *indices,
                            int increment) {
    int index = indices[threadIdx.x];
    if (index >= 0) {
        atomicAdd(&sums[index], values[threadIdx.x]);
    }
    atomicAdd(reinterpret_cast<int *>(scratch), increment);
}

static void atomic_sums() {
    float *sums = array_of<float>(SIDE, 0), *values = unfilled_array<float>(AREA);
    float *scratch = array_of<float>(1, 0);
    int *indices = unfilled_array<int>(AREA);
    upload(indices, AREA, [](int i) { return i % 3 == 0 ? -1 : i % SIDE; });
    for (int step = 1; step <= STEPS; step++) {
        upload(values, AREA, [=](int i) { return is_faulty(step) && i % SIDE == 2 ? 1e38 : 1; });
        scatter_add<<<1, AREA>>>(sums, scratch, values, indices, is_variant("down") ? -1 : 1);
        print_loss(sums, SIDE);
    }
}

__global__ void reciprocal_root(__nv_bfloat16 *view, const float *inputs, int count) {
    if (static_cast<int>(threadIdx.x) < count) {
        view[threadIdx.x] = __float2bfloat16(rsqrtf(inputs[threadIdx.x]));
    }
}

__global__ void mark_unused(int *table) {
    table[threadIdx.x] = -1;
}

// As f32 its low halves look like bf16 NaNs.
__global__ void partial_sums(float *scratch, const __nv_bfloat16 *view) {
    scratch[threadIdx.x] = __bfloat162float(view[threadIdx.x]) + 0x1.fffep-8F;
}

// One arena holds an odd-sized, unaligned bf16 view, and behind it scratch that changes type.
static void odd_view() {
    const int count = 37;
    char *arena = unfilled_array<char>(256);
    auto *view = reinterpret_cast<__nv_bfloat16 *>(arena + 2);
    float *inputs = unfilled_array<float>(count);
    for (int step = 1; step <= STEPS; step++) {
        upload(inputs, count, [=](int i) { return is_faulty(step) && i == count - 1 ? -1 : 1; });
        reciprocal_root<<<1, AREA>>>(view, inputs, count);
        mark_unused<<<1, SIDE>>>(reinterpret_cast<int *>(arena + 80));
        partial_sums<<<1, SIDE>>>(reinterpret_cast<float *>(arena + 80), view);
        print_loss(view, count);
    }
}

#endif
