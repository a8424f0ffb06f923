// Kernels of the kinds that trainers are made of. The benchmark times them too.
#pragma once

#include "tests/unit/ptx_interpreter/kernels/shared.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ size_t global_thread() {
    return size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

KERNEL add_scaled(float *y, const float *x, size_t count) {
    size_t i = global_thread();
    if (i < count) {
        y[i] += 0.5F * x[i];
    }
}

// Square matrices whose side is a multiple of TILE.
KERNEL multiply_tiles(float *c, const float *a, const float *b, size_t side) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    size_t row = size_t{blockIdx.y} * TILE + threadIdx.y;
    size_t column = size_t{blockIdx.x} * TILE + threadIdx.x;
    float sum = 0;
    for (size_t start = 0; start < side; start += TILE) {
        a_tile[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
        b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) {
            sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
        }
        __syncthreads();
    }
    c[row * side + column] = sum;
}

// One warp a row.
KERNEL softmax(float *out, const float *in, size_t width) {
    size_t start = global_thread() / 32 * width;
    float sum = 0;
    for (size_t i = threadIdx.x % 32; i < width; i += 32) {
        sum += expf(in[start + i]);
    }
    for (int distance = 16; distance > 0; distance /= 2) {
        sum += __shfl_xor_sync(~0U, sum, distance);
    }
    for (size_t i = threadIdx.x % 32; i < width; i += 32) {
        out[start + i] = expf(in[start + i]) / sum;
    }
}

struct alignas(16) Packed {
    __nv_bfloat16 items[8];
};

KERNEL gelu_bf16(Packed *out, const Packed *in) {
    Packed packed = in[global_thread()];
    for (__nv_bfloat16 &item : packed.items) {
        float x = item;
        item = 0.5F * x * (1 + tanhf(0.7978846F * (x + 0.044715F * x * x * x)));
    }
    out[global_thread()] = packed;
}

KERNEL halve_between_counts(__half *out, const float *in, unsigned *counts) {
    counts[threadIdx.x] = threadIdx.x + 1;
    out[threadIdx.x] = in[threadIdx.x] / 2;
    counts[threadIdx.x + blockDim.x] = static_cast<unsigned>(in[threadIdx.x]);
}
