// One description for every form of cuBLAS's GEMM: C = alpha op(A) op(B) + beta C.
#ifndef FIRSTNAN_INJECT_HOOKS_GEMM_H
#define FIRSTNAN_INJECT_HOOKS_GEMM_H

#include <cublas_v2.h>

#include "inject/hooks/hook.h"

extern const Library cublas_library;

typedef struct {
    const void *data;
    cudaDataType type;
    int64_t leading;
    int64_t batch_stride;
} GemmMatrix;

typedef struct {
    cublasOperation_t op_a, op_b;
    int64_t m, n, k;
    GemmMatrix a, b, c;
    const void *beta; // NULL when it is not known
    cudaDataType beta_type;
    int64_t batches;
    bool indirect; // each `data` is an array of pointers in device memory
} Gemm;

// The type of alpha and beta in the calls that take a compute type.
cudaDataType gemm_scalar_type(cublasComputeType_t compute, cudaDataType c_type);

void gemm_queueing(const Call *call, cublasHandle_t handle);

// Adds the operands of one GEMM, or of one group of a grouped call.
void gemm_describe(Op *op, const Call *call, cublasHandle_t handle, const Gemm *gemm);

// Has the op checked on the handle's stream.
void gemm_observe(Op *op, const Call *call, cublasHandle_t handle);

#endif
