// Kernels that reach a pole or leave their function's domain.
#ifndef FIRSTNAN_TESTS_PROGRAMS_CASES_ARITHMETIC_CUH
#define FIRSTNAN_TESTS_PROGRAMS_CASES_ARITHMETIC_CUH

#include "tests/programs/cases/common.cuh"

constexpr int CLASSES = 10, PADDED_CLASSES = 16;

__global__ void cross_entropy(float *losses, const float *probabilities, const int *labels,
                              int classes, int stride) {
    int row = static_cast<int>(threadIdx.x);
    losses[row] =
        -logf(probabilities[row * stride + labels[row]]) / logf(static_cast<float>(classes));
}

__global__ void cross_entropy_backward(float *gradients, const float *probabilities, int stride) {
    for (int i = 0; i < CLASSES; i++) {
        gradients[threadIdx.x * stride + i] = probabilities[threadIdx.x * stride + i] - 0.1F;
    }
}

// The labels count from 1, and the last class first turns up in the second batch. The gradients
// are unfilled until the first backward pass, and their padding for ever.
static void labels() {
    float *probabilities = unfilled_array<float>(size_t{SIDE} * PADDED_CLASSES);
    float *gradients = unfilled_array<float>(size_t{SIDE} * PADDED_CLASSES);
    float *losses = unfilled_array<float>(SIDE);
    int *labels = unfilled_array<int>(SIDE);
    upload(probabilities, SIDE * PADDED_CLASSES,
           [](int i) { return i % PADDED_CLASSES < CLASSES ? 0.1F : 0; });
    for (int step = 1; step <= STEPS; step++) {
        upload(labels, SIDE,
               [=](int i) { return ((step - 1) * SIDE + i) % CLASSES + !is_healthy; });
        cross_entropy<<<1, SIDE>>>(losses, probabilities, labels, CLASSES, PADDED_CLASSES);
        cross_entropy_backward<<<1, SIDE>>>(gradients, probabilities, PADDED_CLASSES);
        print_loss(losses, SIDE);
    }
}

__global__ void clamp_to_half(half *clamped, const float *probabilities, float margin) {
    clamped[threadIdx.x] = __float2half(fminf(probabilities[threadIdx.x], 1 - margin));
}

template <bool IS_FAST>
__global__ void log_of_rest(half *logs, const half *probabilities) {
    float rest = 1 - __half2float(probabilities[threadIdx.x]);
    logs[threadIdx.x] = __float2half(IS_FAST ? __logf(rest) : logf(rest));
}

// 1 - 1e-7 is 1 in half.
static void clamped_log() {
    float *probabilities = unfilled_array<float>(AREA);
    half *clamped = unfilled_array<half>(AREA), *logs = unfilled_array<half>(AREA);
    for (int step = 1; step <= STEPS; step++) {
        upload(probabilities, AREA, [=](int i) { return step == FAULTY_STEP && i == 7 ? 1 : 0.5; });
        clamp_to_half<<<1, AREA>>>(clamped, probabilities, is_healthy ? 1e-3F : 1e-7F);
        (is_variant("fast") ? log_of_rest<true> : log_of_rest<false>)<<<1, AREA>>>(logs, clamped);
        print_loss(logs);
    }
}

// It keeps the step's own squares, as Adam does with both betas at 0.
template <typename T>
__global__ void adam_update(T *weights, T *squares, const float *gradients, float epsilon) {
    unsigned i = threadIdx.x;
    squares[i] = static_cast<T>(gradients[i] * gradients[i]);
    T divisor = static_cast<T>(sqrtf(static_cast<float>(squares[i])) + epsilon);
    weights[i] = static_cast<T>(static_cast<float>(weights[i]) -
                                1e-3F * gradients[i] / static_cast<float>(divisor));
}

template <typename T>
static void train_with_adam() {
    T *weights = array_of<T>(AREA, 1), *squares = array_of<T>(AREA, 0);
    float *gradients = unfilled_array<float>(AREA);
    for (int step = 1; step <= STEPS; step++) {
        upload(gradients, AREA, [=](int i) { return step == FAULTY_STEP && i == 11 ? 0 : 0.25; });
        adam_update<<<1, AREA>>>(weights, squares, gradients, 1e-8F);
        print_loss(weights);
    }
}

static void adam() {
    is_healthy ? train_with_adam<float>() : train_with_adam<half>();
}

// One thread for each row.
__global__ void row_variance(float *variances, const float *inputs, bool is_two_pass) {
    const float *row = inputs + size_t{threadIdx.x} * SIDE;
    float sum = 0, squares = 0;
    for (int i = 0; i < SIDE; i++) {
        sum += row[i];
    }
    float mean = sum / SIDE, centre = is_two_pass ? mean : 0;
    for (int i = 0; i < SIDE; i++) {
        squares = __fadd_rn(squares, __fmul_rn(row[i] - centre, row[i] - centre));
    }
    variances[threadIdx.x] = __fsub_rn(squares / SIDE, __fmul_rn(mean - centre, mean - centre));
}

__global__ void inverse_deviation(float *inverses, const float *variances) {
    inverses[threadIdx.x] = rsqrtf(variances[threadIdx.x] + 1e-5F);
}

// From the faulty step on, the inputs lie far from 0 and close together.
static void variance() {
    float *inputs = unfilled_array<float>(AREA), *variances = unfilled_array<float>(SIDE);
    float *inverses = unfilled_array<float>(SIDE);
    for (int step = 1; step <= STEPS; step++) {
        upload(inputs, AREA, [=](int i) { return (step >= FAULTY_STEP ? 3000 : 0) + 0.01 * i; });
        row_variance<<<1, SIDE>>>(variances, inputs, is_healthy);
        inverse_deviation<<<1, SIDE>>>(inverses, variances);
        print_loss(inverses, SIDE);
    }
}

__global__ void norm_forward(float *norms, const float *inputs) {
    float squares = 0;
    for (int i = 0; i < SIDE; i++) {
        squares += inputs[threadIdx.x * SIDE + i] * inputs[threadIdx.x * SIDE + i];
    }
    norms[threadIdx.x] = sqrtf(squares);
}

__global__ void norm_backward(float *gradients, const float *inputs, const float *norms) {
    gradients[threadIdx.x] = inputs[threadIdx.x] / norms[threadIdx.x / SIDE];
}

static void norm_at_zero() {
    float *inputs = unfilled_array<float>(AREA), *norms = unfilled_array<float>(SIDE);
    float *gradients = unfilled_array<float>(AREA), *weights = array_of<float>(AREA, 1);
    for (int step = 1; step <= STEPS; step++) {
        upload(inputs, AREA, [=](int i) { return is_faulty(step) && i / SIDE == 3 ? 0 : 1; });
        norm_forward<<<1, SIDE>>>(norms, inputs);
        print_loss(norms, SIDE);
        norm_backward<<<1, AREA>>>(gradients, inputs, norms);
        descend<<<1, AREA>>>(weights, gradients, 0.01F);
    }
}

__global__ void largest_magnitude(float *largest, const float *inputs) {
    float found = 0;
    for (int i = 0; i < AREA; i++) {
        found = fmaxf(found, fabsf(inputs[i]));
    }
    *largest = found;
}

__global__ void update_scale(float *scale, const float *largest) {
    *scale = 448 / *largest;
}

__global__ void apply_scale(float *scaled, const float *inputs, const float *scale) {
    scaled[threadIdx.x] = inputs[threadIdx.x] * *scale;
}

// A tensor of zeros asks for an infinite scale.
static void fp8_scale() {
    float *inputs = unfilled_array<float>(AREA), *scaled = unfilled_array<float>(AREA);
    float *largest = unfilled_array<float>(1), *scale = unfilled_array<float>(1);
    for (int step = 1; step <= STEPS; step++) {
        upload(inputs, AREA, [=](int) { return is_faulty(step) ? 0 : 2; });
        largest_magnitude<<<1, 1>>>(largest, inputs);
        update_scale<<<1, 1>>>(scale, largest);
        apply_scale<<<1, AREA>>>(scaled, inputs, scale);
        print_loss(scaled);
    }
}

__global__ void ratio(float *ratios, const float *inputs) {
    ratios[threadIdx.x] = (inputs[threadIdx.x] + static_cast<float>(threadIdx.x % 2)) *
                          inputs[threadIdx.x] / inputs[threadIdx.x];
}

// One thread for each channel. It has no epsilon.
__global__ void batch_norm(float *values) {
    float *channel = values + size_t{threadIdx.x} * SIDE, sum = 0, squares = 0;
    for (int i = 0; i < SIDE; i++) {
        sum += channel[i];
    }
    for (int i = 0; i < SIDE; i++) {
        squares += (channel[i] - sum / SIDE) * (channel[i] - sum / SIDE);
    }
    for (int i = 0; i < SIDE; i++) {
        channel[i] = (channel[i] - sum / SIDE) / sqrtf(squares / SIDE);
    }
}

// The norm is the origin when a channel is constant, and a "victim" of a 0 / 0 before it.
static void in_place_norm() {
    float *inputs = unfilled_array<float>(AREA), *values = unfilled_array<float>(AREA);
    for (int step = 1; step <= STEPS; step++) {
        upload(inputs, AREA, [=](int i) {
            int odd_one = is_variant("victim") ? i % SIDE : 2 - i % 2;
            return is_faulty(step) && i / SIDE == 1 ? odd_one : 2;
        });
        ratio<<<1, AREA>>>(values, inputs);
        batch_norm<<<1, SIDE>>>(values);
        print_loss(values);
    }
}

#endif
