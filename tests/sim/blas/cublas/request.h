// The arguments of a GEMM call of any form, and their checks.
#ifndef FIRSTNAN_SIM_BLAS_CUBLAS_REQUEST_H
#define FIRSTNAN_SIM_BLAS_CUBLAS_REQUEST_H

#include "tests/sim/blas/cublas/kernels.h"

typedef struct {
    const void *address;
    cudaDataType type;
    int64_t leading;
    int64_t stride;
} Operand;

// In the order that the calls have them.
typedef struct {
    cublasOperation_t transa, transb;
    int64_t m, n, k;
    const void *alpha;
    Operand a, b;
    const void *beta;
    Operand c;
    cublasComputeType_t compute;
    int64_t batches;
    bool indirect;
} Request;

// Checks an operand that has these dimensions once the operation is applied.
cublasStatus_t request_matrix(Operand operand, cublasOperation_t operation, int64_t rows,
                              int64_t columns, Matrix *matrix);
cublasStatus_t request_describe(const Handle *handle, const Request *request, Gemm *gemm);
cublasStatus_t request_launch(const Handle *handle, Request request);

#endif
