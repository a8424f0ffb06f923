// Checks GEMM arguments as the cuBLAS manual does.
#include "tests/sim/blas/cublas/request.h"

#include <sys/param.h>

cublasStatus_t request_matrix(Operand operand, cublasOperation_t operation, int64_t rows,
                              int64_t columns, Matrix *matrix) {
    bool plain = operation == CUBLAS_OP_N;
    Matrix stored = matrix_column_major(operand.address, operand.type, plain ? rows : columns,
                                        plain ? columns : rows, operand.leading);
    stored.batch_step = operand.stride;
    *matrix = gemm_operand(stored, operation);
    return status_require(operation <= CUBLAS_OP_C && rows >= 0 && columns >= 0 &&
                          operand.leading >= MAX(1, stored.rows));
}

static bool suits_integer_kernels(const Request *request) {
    uint64_t addresses =
        request->indirect ? 0 : (uintptr_t)request->a.address | (uintptr_t)request->b.address;
    return (addresses | request->a.leading | request->b.leading) % 4 == 0;
}

cublasStatus_t request_describe(const Handle *handle, const Request *request, Gemm *gemm) {
    *gemm = (Gemm){.batches = request->batches};
    TRY(handle_check(handle));
    TRY(request_matrix(request->a, request->transa, request->m, request->k, &gemm->a));
    TRY(request_matrix(request->b, request->transb, request->k, request->n, &gemm->b));
    TRY(request_matrix(request->c, CUBLAS_OP_N, request->m, request->n, &gemm->c));
    TRY(status_require(request->batches >= 0 && request->alpha && request->beta));
    if (!gemm_supports(request->compute, request->a.type, request->b.type, request->c.type,
                       &gemm->scale_type) ||
        (gemm->scale_type == CUDA_R_32I && !suits_integer_kernels(request))) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    gemm->a.indirect = gemm->b.indirect = gemm->c.indirect = request->indirect;
    gemm->d = gemm->c;
    gemm->alpha = handle_factor(handle, request->alpha, gemm->scale_type);
    gemm->beta = handle_factor(handle, request->beta, gemm->scale_type);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t request_launch(const Handle *handle, Request request) {
    Gemm gemm;
    TRY(request_describe(handle, &request, &gemm));
    return kernels_launch(handle, KERNEL_GEMM, &gemm);
}
