// The trainer's own kernels. Matrices have one row for each example. Sums are taken in a fixed
// order, without atomics, so that every run gives the same bits.
#ifndef EXAMPLE_KERNELS_CUH
#define EXAMPLE_KERNELS_CUH

#include <cuda_fp16.h>

#include "tool/example/task.h"

constexpr int WARP = 32;
// Gradients are this much too large until Adam takes them, lest half precision round them to zero.
constexpr float LOSS_SCALE = 128;

__device__ inline int thread_index() {
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

__global__ void to_half(__half *out, const float *in, int count) {
    int i = thread_index();
    if (i < count) {
        out[i] = __float2half(in[i]);
    }
}

__global__ void add_bias(__half *values, const __half *bias, int rows, int width) {
    int i = thread_index();
    if (i < rows * width) {
        values[i] = __hadd(values[i], bias[i % width]);
    }
}

__global__ void relu(__half *values, int count) {
    int i = thread_index();
    if (i < count && __half2float(values[i]) < 0) {
        values[i] = __float2half(0);
    }
}

// Cross-entropy and its gradient, one thread for each example. Subtracting the largest logit
// changes nothing on paper, and at first nothing in practice. But the logits grow as the network
// gains confidence, and in half precision exp() overflows above 11.09.
__global__ void softmax_loss(float *losses, __half *gradient, const __half *logits,
                             const int *labels, int rows, bool subtract_max) {
    int row = thread_index();
    if (row >= rows) {
        return;
    }
    int first = row * CLASSES;
    float largest = __half2float(logits[first]);
    for (int i = 1; i < CLASSES; i++) {
        largest = fmaxf(largest, __half2float(logits[first + i]));
    }
    float shift = subtract_max ? largest : 0;

    float exponentials[CLASSES];
    float sum = 0;
    for (int i = 0; i < CLASSES; i++) {
        exponentials[i] = __half2float(hexp(__hsub(logits[first + i], __float2half(shift))));
        sum += exponentials[i];
    }

    int label = labels[row];
    losses[row] = logf(sum) - (__half2float(logits[first + label]) - shift);
    for (int i = 0; i < CLASSES; i++) {
        float error = exponentials[i] / sum - (i == label ? 1.0f : 0.0f);
        gradient[first + i] = __float2half(error * LOSS_SCALE / (float)rows);
    }
}

// For a single warp.
__global__ void mean(float *result, const float *values, int count) {
    float sum = 0;
    for (int i = thread_index(); i < count; i += WARP) {
        sum += values[i];
    }
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(~0u, sum, distance);
    }
    if (thread_index() == 0) {
        *result = sum / (float)count;
    }
}

__global__ void relu_backward(__half *gradient, const __half *output, int count) {
    int i = thread_index();
    if (i < count && __half2float(output[i]) == 0) {
        gradient[i] = __float2half(0);
    }
}

__global__ void sum_rows(float *sums, const __half *values, int rows, int width) {
    int column = thread_index();
    if (column >= width) {
        return;
    }
    float sum = 0;
    for (int row = 0; row < rows; row++) {
        sum += __half2float(values[row * width + column]);
    }
    sums[column] = sum;
}

// Updates the master values and rounds them for the next forward pass.
__global__ void adam(float *master, __half *rounded, float *momentum, float *variance,
                     const float *gradient, int count, const int *step) {
    constexpr float rate = 0.01f, beta1 = 0.9f, beta2 = 0.999f, epsilon = 1e-8f;
    int i = thread_index();
    if (i >= count) {
        return;
    }
    float slope = gradient[i] / LOSS_SCALE;
    momentum[i] = beta1 * momentum[i] + (1 - beta1) * slope;
    variance[i] = beta2 * variance[i] + (1 - beta2) * slope * slope;
    float unbiased_momentum = momentum[i] / (1 - __powf(beta1, (float)*step));
    float unbiased_variance = variance[i] / (1 - __powf(beta2, (float)*step));
    master[i] -= rate * unbiased_momentum / (sqrtf(unbiased_variance) + epsilon);
    rounded[i] = __float2half(master[i]);
}

#endif
