// Mixed precision: overflows that training recovers from, and those that it does not.
#ifndef FIRSTNAN_TESTS_PROGRAMS_CASES_LOSS_SCALING_CUH
#define FIRSTNAN_TESTS_PROGRAMS_CASES_LOSS_SCALING_CUH

#include "tests/programs/cases/common.cuh"

template <typename T>
__global__ void unscale(float *gradients, int *found, const T *scaled, float scale) {
    float gradient = static_cast<float>(scaled[threadIdx.x]) / scale;
    gradients[threadIdx.x] = gradient;
    if (!isfinite(gradient)) {
        *found = 1;
    }
}

// Halves the scale after a gradient that is not finite, and doubles it after `patience` good ones.
struct Scaler {
    float scale;
    int patience, good_steps;
    float *gradients = unfilled_array<float>(AREA);
    int *found = unfilled_array<int>(1);

    template <typename T>
    bool accepts(const T *scaled) {
        CHECK(cudaMemset(found, 0, sizeof(int)));
        unscale<<<1, AREA>>>(gradients, found, scaled, scale);
        bool is_finite = !download(found);
        good_steps = is_finite ? good_steps + 1 : 0;
        scale *= is_finite ? (good_steps % patience == 0 ? 2.F : 1.F) : 0.5F;
        return is_finite;
    }
};

template <typename T>
__global__ void scaled_backward(T *scaled, const half *activations, float scale, int batch) {
    scaled[threadIdx.x] =
        static_cast<T>(__half2float(activations[threadIdx.x]) * scale / static_cast<float>(batch));
}

__global__ void grow(half *weights, float factor) {
    weights[threadIdx.x] = __float2half(__half2float(weights[threadIdx.x]) * factor);
}

// Once the forward GEMM overflows, every update is skipped and the scale falls to 0.
static void growing_weights() {
    half *weights = array_of<half>(AREA, 1), *inputs = array_of<half>(AREA, 1);
    half *logits = unfilled_array<half>(AREA);
    float *scaled = unfilled_array<float>(AREA);
    Scaler scaler = {0x1p30F, 1000, 0};
    for (int step = 1; step <= 80; step++) {
        volatile int whole_scale = static_cast<int>(scaler.scale);
        printf("a unit of gradient is %d parts in a billion\n", 1000000000 / whole_scale);
        multiply(logits, weights, inputs);
        scaled_backward<<<1, AREA>>>(scaled, logits, scaler.scale, SIDE);
        if (scaler.accepts(scaled)) {
            grow<<<1, AREA>>>(weights, is_healthy ? 1 : 1.3F);
        }
    }
}

__global__ void root_forward(float *roots, const float *inputs) {
    roots[threadIdx.x] = sqrtf(inputs[threadIdx.x]);
}

__global__ void root_backward(float *scaled, const float *roots, float scale) {
    float root = roots[threadIdx.x];
    scaled[threadIdx.x] = root * scale * (0.5F / root);
}

// Every third batch holds a 0. The loss stays finite, and no scale is low enough.
static void zero_times_inf() {
    float *inputs = unfilled_array<float>(AREA), *roots = unfilled_array<float>(AREA);
    float *scaled = unfilled_array<float>(AREA), *weights = array_of<float>(AREA, 1);
    Scaler scaler = {1024, 1000, 0};
    for (int step = 1; step <= 90; step++) {
        upload(inputs, AREA, [=](int i) { return !is_healthy && step % 3 == 0 && i == 9 ? 0 : 2; });
        root_forward<<<1, AREA>>>(roots, inputs);
        print_loss(roots);
        root_backward<<<1, AREA>>>(scaled, roots, scaler.scale);
        if (scaler.accepts(scaled)) {
            descend<<<1, AREA>>>(weights, scaler.gradients, 0.01F);
        }
    }
}

__global__ void cast_weights(half *weights, const float *master) {
    weights[threadIdx.x] = __float2half(master[threadIdx.x]);
}

// From 2^32 it overflows 16 times running, and again each time that it tries a larger scale.
static void loss_scaling() {
    half *weights = array_of<half>(AREA, 0.5F), *inputs = array_of<half>(AREA, 1);
    half *logits = unfilled_array<half>(AREA), *scaled = unfilled_array<half>(AREA);
    float *master = array_of<float>(AREA, 0.5F);
    Scaler scaler = {0x1p32F, 20, 0};
    for (int step = 1; step <= 100; step++) {
        multiply(logits, weights, inputs);
        scaled_backward<<<1, AREA>>>(scaled, logits, scaler.scale, SIDE);
        if (scaler.accepts(scaled)) {
            descend<<<1, AREA>>>(master, scaler.gradients, 1e-6F);
            cast_weights<<<1, AREA>>>(weights, master);
        }
    }
}

__global__ void widen(half *activations, const float *inputs, float gain) {
    activations[threadIdx.x] = __float2half(inputs[threadIdx.x] * gain);
}

__global__ void track_mean(float *running, const half *activations) {
    running[threadIdx.x] =
        0.9F * running[threadIdx.x] + 0.1F * __half2float(activations[threadIdx.x]);
}

// The step with an outlier is skipped, but the running mean has already taken it in.
static void running_mean() {
    float *inputs = unfilled_array<float>(AREA), *running = array_of<float>(AREA, 100);
    float *scaled = unfilled_array<float>(AREA), *weights = array_of<float>(AREA, 1);
    half *activations = unfilled_array<half>(AREA);
    Scaler scaler = {1024, 1000, 0};
    for (int step = 1; step <= 10; step++) {
        upload(inputs, AREA, [=](int i) { return is_faulty(step) && i == 3 ? 1000 : 1; });
        widen<<<1, AREA>>>(activations, inputs, 100);
        track_mean<<<1, AREA>>>(running, activations);
        scaled_backward<<<1, AREA>>>(scaled, activations, scaler.scale, SIDE);
        if (scaler.accepts(scaled)) {
            descend<<<1, AREA>>>(weights, scaler.gradients, 1e-4F);
        }
    }
}

// The softmax turns the GEMM's Inf into NaN, which reaches the weights.
static void gemm_overflow() {
    half *weights = array_of<half>(AREA, 50), *inputs = unfilled_array<half>(AREA);
    half *logits = unfilled_array<half>(AREA);
    float *probabilities = unfilled_array<float>(AREA), *master = array_of<float>(AREA, 1);
    for (int step = 1; step <= STEPS; step++) {
        upload(inputs, AREA, [=](int i) { return is_faulty(step) && i / SIDE == 2 ? 200.F : 1.F; });
        multiply(logits, weights, inputs);
        softmax<<<1, SIDE>>>(probabilities, logits, SIDE);
        descend<<<1, AREA>>>(master, probabilities, 0.01F);
        print_loss(probabilities);
    }
}

// It doubles every 10 steps, and ends 100 steps short of fp16's limit.
static void slow_growth() {
    half *weights = array_of<half>(AREA, 0.125F), *inputs = array_of<half>(AREA, 1);
    half *logits = unfilled_array<half>(AREA);
    for (int step = 1; step <= 60; step++) {
        grow<<<1, AREA>>>(weights, is_healthy ? 1 : exp2f(0.1F));
        multiply(logits, weights, inputs);
        print_loss(logits);
    }
}

#endif
