// A NaN that a ReLU turns into 0, so that the loss never shows it.
#ifndef FIRSTNAN_TESTS_PROGRAMS_CASES_SWALLOWED_CUH
#define FIRSTNAN_TESTS_PROGRAMS_CASES_SWALLOWED_CUH

#include "tests/programs/cases/common.cuh"

__global__ void square_root(float *roots, const float *inputs) {
    roots[threadIdx.x] = sqrtf(inputs[threadIdx.x]);
}

__global__ void relu(float *values) {
    values[threadIdx.x] = fmaxf(values[threadIdx.x], 0);
}

__global__ void logarithm(float *logs, const float *values, const float *shifts) {
    logs[threadIdx.x] = logf(values[threadIdx.x] + shifts[threadIdx.x]);
}

static void run_with_relu(int erased_step, int fatal_step) {
    float *inputs = unfilled_array<float>(AREA), *shifts = unfilled_array<float>(AREA);
    float *hidden = unfilled_array<float>(AREA), *logs = unfilled_array<float>(AREA);
    for (int step = 1; step <= 12; step++) {
        upload(inputs, AREA, [=](int i) { return step == erased_step && i == 5 ? -1 : 4; });
        upload(shifts, AREA, [=](int i) { return step == fatal_step && i == 6 ? -3 : 1; });
        square_root<<<1, AREA>>>(hidden, inputs);
        relu<<<1, AREA>>>(hidden);
        logarithm<<<1, AREA>>>(logs, hidden, shifts);
        print_loss(logs);
    }
}

static void swallowed_nan() {
    run_with_relu(is_healthy ? 0 : FAULTY_STEP, 0);
}

static void erased_and_fatal() {
    run_with_relu(is_healthy ? 0 : 2, is_healthy ? 0 : 9);
}

#endif
