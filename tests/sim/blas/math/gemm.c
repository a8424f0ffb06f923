// Computes a GEMM, and knows the combinations of types that the cuBLAS manual lists.
#include "tests/sim/blas/math/gemm.h"

#include "tests/sim/blas/math/product.h"
#include "tests/sim/common/support.h"

#include <stdlib.h>

static const struct {
    cublasComputeType_t compute;
    cudaDataType scale, input, output;
} combinations[] = {
    {CUBLAS_COMPUTE_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},
    {CUBLAS_COMPUTE_32I, CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_8I, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
    {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_8I, CUDA_C_32F},
    {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
    {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
    {CUBLAS_COMPUTE_64F, CUDA_C_64F, CUDA_C_64F, CUDA_C_64F},
};

// The fast modes permit less precision and do not require it.
static cublasComputeType_t plain_form(cublasComputeType_t compute) {
    switch (compute) {
    case CUBLAS_COMPUTE_16F_PEDANTIC:
        return CUBLAS_COMPUTE_16F;
    case CUBLAS_COMPUTE_32I_PEDANTIC:
        return CUBLAS_COMPUTE_32I;
    case CUBLAS_COMPUTE_64F_PEDANTIC:
        return CUBLAS_COMPUTE_64F;
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
        return CUBLAS_COMPUTE_32F;
    default:
        return compute;
    }
}

bool gemm_supports(cublasComputeType_t compute, cudaDataType a, cudaDataType b, cudaDataType c,
                   cudaDataType *scale_type) {
    for (size_t i = 0; a == b && i < COUNT_OF(combinations); i++) {
        if (combinations[i].compute == plain_form(compute) && combinations[i].input == a &&
            combinations[i].output == c) {
            *scale_type = combinations[i].scale;
            return true;
        }
    }
    return false;
}

Matrix gemm_operand(Matrix stored, cublasOperation_t operation) {
    stored.conjugate = operation == CUBLAS_OP_C;
    return operation == CUBLAS_OP_N ? stored : matrix_transposed(stored);
}

static Dense load_factors(NativeDevice *device, const Factor *factor, double scale, int64_t batch) {
    Dense factors = dense_load_factor(device, factor, batch);
    for (int64_t i = 0; i < factors.rows; i++) {
        factors.values[i].real *= scale;
    }
    return factors;
}

void gemm_add_term(NativeDevice *device, Dense *sum, const Factor *factor, double scale,
                   const Matrix *source, int64_t batch) {
    Dense factors = load_factors(device, factor, scale, batch);
    if (!dense_is_zero(&factors)) {
        Dense term = dense_load(device, source, batch);
        dense_add_scaled(sum, &term, &factors, element_is_complex(source->type));
        free(term.values);
    }
    free(factors.values);
}

Dense gemm_compute(NativeDevice *device, const Gemm *gemm, int64_t batch, double product_scale,
                   double c_scale) {
    Dense result = dense_new(gemm->d.rows, gemm->d.columns);
    if (!result.rows || !result.columns) {
        return result;
    }
    Dense alpha = load_factors(device, &gemm->alpha, product_scale, batch);
    if (!dense_is_zero(&alpha)) {
        Dense a = dense_load(device, &gemm->a, batch);
        Dense b = dense_load(device, &gemm->b, batch);
        Dense product = product_of(&a, &b, gemm->scale_type);
        dense_add_scaled(&result, &product, &alpha, element_is_complex(gemm->scale_type));
        free(a.values);
        free(b.values);
        free(product.values);
    }
    free(alpha.values);
    gemm_add_term(device, &result, &gemm->beta, c_scale, &gemm->c, batch);
    return result;
}

void gemm_run(NativeDevice *device, const void *params) {
    const Gemm *gemm = params;
    for (int64_t batch = 0; batch < gemm->batches && !device->failed; batch++) {
        dense_store(device, &gemm->d, batch, gemm_compute(device, gemm, batch, 1, 1));
    }
}
