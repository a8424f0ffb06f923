// Small kernels whose PTX gives the fuzzer many forms to start from.
#include <cuda_bf16.h>

struct Batch {
    int count;
    float **rows;
    double *total;
};

__constant__ float weights[2] = {0.5F, 2};
__device__ float latest;

__device__ __attribute__((noinline)) void store_scaled(float *to, float value) {
    *to = value * weights[threadIdx.x % 2];
}

__global__ void gather(Batch batch) {
    if ((int)threadIdx.x < batch.count) {
        float *row = batch.rows[threadIdx.x];
        store_scaled(row, row[1]);
        atomicAdd(batch.total, (double)row[2]);
        latest = row[3];
    }
}

__global__ void __launch_bounds__(64) reverse(float4 *out, const float4 *in) {
    extern __shared__ float4 tile[];
    tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void narrow(__nv_bfloat16 *out, int *marks, const float *in, int count) {
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        out[i] = __float2bfloat16(in[i]);
        marks[i] = i;
    }
}
