// D = alpha A B + beta C, which cuBLAS and cuBLASLt share.
#ifndef FIRSTNAN_SIM_BLAS_MATH_GEMM_H
#define FIRSTNAN_SIM_BLAS_MATH_GEMM_H

#include "tests/sim/blas/math/matrix.h"

#include <cublas_v2.h>

// A and B are given as they are multiplied, after any transposition.
typedef struct {
    Matrix a, b, c, d;
    Factor alpha, beta;
    cudaDataType scale_type;
    int64_t batches;
} Gemm;

// Applies a cuBLAS operation to a stored matrix.
Matrix gemm_operand(Matrix stored, cublasOperation_t operation);

// Whether cublasGemmEx has this combination, and if so the type of its alpha and beta.
bool gemm_supports(cublasComputeType_t compute, cudaDataType a, cudaDataType b, cudaDataType c,
                   cudaDataType *scale_type);

// Adds factor * source to `sum`. With a factor of zero the source is not read.
void gemm_add_term(NativeDevice *device, Dense *sum, const Factor *factor, double scale,
                   const Matrix *source, int64_t batch);

// One result of the batch, with the product and C further multiplied by the two scales.
Dense gemm_compute(NativeDevice *device, const Gemm *gemm, int64_t batch, double product_scale,
                   double c_scale);

// The native kernel, whose parameter is a Gemm.
void gemm_run(NativeDevice *device, const void *params);

#endif
