// The math library, and the headers for half, bf16 and FP8.
#pragma once

#include "tests/unit/ptx_interpreter/kernels/shared.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

template <typename Real>
__device__ void apply_all(Real *out, const Real *in) {
    Real x = in[threadIdx.x];
    Real y = in[blockDim.x - 1 - threadIdx.x];
    size_t row = 0;
#define APPLY(call, float_ulps, double_ulps) out[row++ * blockDim.x + threadIdx.x] = (call)
    MATH_FUNCTIONS(APPLY);
#undef APPLY
}

KERNEL math_f32(float *out, const float *in) {
    apply_all(out, in);
}

KERNEL math_f64(double *out, const double *in) {
    apply_all(out, in);
}

KERNEL small_formats(float4 *out, const float *in, __half *half_total, __nv_bfloat162 *pair_total) {
    float x = in[threadIdx.x];
    __half half = x;
    __nv_bfloat16 brain = x;
    out[threadIdx.x] = {__hfma(half, half, half), brain * brain,
                        static_cast<float>(__nv_fp8_e4m3(x)), static_cast<float>(__nv_fp8_e5m2(x))};
    atomicAdd(half_total, __half(1));
    atomicAdd(pair_total, __floats2bfloat162_rn(1, -2));
}
