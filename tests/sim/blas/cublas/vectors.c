// The commonest calls besides GEMM, for float and double.
#include "tests/sim/blas/cublas/request.h"

#include <sys/param.h>

static const Factor one = {.value = {1, 0}};

static Matrix vector(const void *address, cudaDataType type, int64_t count, int64_t increment) {
    return matrix_vector(address, type, MAX(count, 0), increment);
}

// Some calls treat a vector with an increment below 1 as empty.
static Matrix forward_vector(const void *address, cudaDataType type, int64_t count,
                             int64_t increment) {
    return vector(address, type, increment > 0 ? count : 0, increment);
}

static cublasStatus_t scal(const Handle *handle, const void *alpha, Matrix x) {
    TRY(handle_check(handle));
    TRY(status_require(alpha));
    Combination sum = {.a = x, .result = x, .alpha = handle_factor(handle, alpha, x.type)};
    return kernels_launch(handle, KERNEL_SCAL, &sum);
}

static cublasStatus_t axpy(const Handle *handle, const void *alpha, Matrix x, Matrix y) {
    TRY(handle_check(handle));
    TRY(status_require(alpha));
    return kernels_launch(handle, KERNEL_AXPY,
                          &(Combination){x, y, y, handle_factor(handle, alpha, x.type), one});
}

static cublasStatus_t copy(const Handle *handle, Matrix x, Matrix y) {
    TRY(handle_check(handle));
    return kernels_launch(handle, KERNEL_COPY, &(Combination){.a = x, .result = y, .alpha = one});
}

// Points `destination`, which is part of `params`, at the result, and fetches it if need be.
static cublasStatus_t launch_for_result(const Handle *handle, Kernel kernel, void *params,
                                        Matrix *destination, cudaDataType type, void *result) {
    TRY(handle_check(handle));
    TRY(status_require(result));
    bool to_host = handle->pointer_mode == CUBLAS_POINTER_MODE_HOST;
    *destination = vector(to_host ? (void *)handle->result : result, type, 1, 1);
    TRY(kernels_launch(handle, kernel, params));
    if (!to_host) {
        return CUBLAS_STATUS_SUCCESS;
    }
    TRY(status_of_launch(link_legacy.cuMemcpyDtoHAsync(result, handle->result, element_bytes(type),
                                                       handle->stream)));
    return status_of_launch(link_legacy.cuStreamSynchronize(handle->stream));
}

static cublasStatus_t dot(const Handle *handle, Matrix x, Matrix y, void *result) {
    Gemm gemm = {
        .a = matrix_transposed(x), .b = y, .alpha = one, .scale_type = x.type, .batches = 1};
    return launch_for_result(handle, KERNEL_DOT, &gemm, &gemm.d, x.type, result);
}

static cublasStatus_t reduce(const Handle *handle, Kernel kernel, Matrix x, void *result) {
    Reduction reduction = {.vector = x};
    return launch_for_result(handle, kernel, &reduction, &reduction.result, x.type, result);
}

static cublasStatus_t gemv(const Handle *handle, cublasOperation_t operation, int64_t m, int64_t n,
                           const void *alpha, Operand a, Operand x, const void *beta, Operand y) {
    Matrix stored;
    TRY(handle_check(handle));
    TRY(request_matrix(a, CUBLAS_OP_N, m, n, &stored));
    TRY(status_require(operation <= CUBLAS_OP_C && alpha && beta && x.leading && y.leading));
    Gemm gemm = {.a = gemm_operand(stored, operation),
                 .alpha = handle_factor(handle, alpha, a.type),
                 .beta = handle_factor(handle, beta, a.type),
                 .scale_type = a.type,
                 .batches = m && n};
    gemm.b = vector(x.address, a.type, gemm.a.columns, x.leading);
    gemm.c = gemm.d = vector(y.address, a.type, gemm.a.rows, y.leading);
    return kernels_launch(handle, KERNEL_GEMV, &gemm);
}

static cublasStatus_t geam(const Handle *handle, Request request) {
    TRY(handle_check(handle));
    TRY(status_require(request.alpha && request.beta));
    Combination sum = {.alpha = handle_factor(handle, request.alpha, request.c.type),
                       .beta = handle_factor(handle, request.beta, request.c.type)};
    TRY(request_matrix(request.a, request.transa, request.m, request.n, &sum.a));
    TRY(request_matrix(request.b, request.transb, request.m, request.n, &sum.b));
    TRY(request_matrix(request.c, CUBLAS_OP_N, request.m, request.n, &sum.result));
    return kernels_launch(handle, KERNEL_GEAM, &sum);
}

static cublasStatus_t syrk(const Handle *handle, cublasFillMode_t uplo, cublasOperation_t operation,
                           int64_t n, int64_t k, const void *alpha, Operand a, const void *beta,
                           Operand c) {
    TriangleUpdate update = {.is_lower = uplo == CUBLAS_FILL_MODE_LOWER};
    Request request = {operation,
                       operation == CUBLAS_OP_N ? CUBLAS_OP_T : CUBLAS_OP_N,
                       n,
                       n,
                       k,
                       alpha,
                       a,
                       a,
                       beta,
                       c,
                       a.type == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                       .batches = 1};
    TRY(request_describe(handle, &request, &update.gemm));
    TRY(status_require(uplo <= CUBLAS_FILL_MODE_UPPER));
    return kernels_launch(handle, KERNEL_SYRK, &update);
}

#define DEFINE_CALLS(letter, suffix, Int, T, type)                                                 \
    EXPORT cublasStatus_t cublas##letter##scal_v2##suffix(cublasHandle_t handle, Int n,            \
                                                          const T *alpha, T x[], Int incx) {       \
        return scal(handle, alpha, forward_vector(x, type, n, incx));                              \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##axpy_v2##suffix(                                         \
        cublasHandle_t handle, Int n, const T *alpha, const T *x, Int incx, T y[], Int incy) {     \
        return axpy(handle, alpha, vector(x, type, n, incx), vector(y, type, n, incy));            \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##copy_v2##suffix(cublasHandle_t handle, Int n,            \
                                                          const T *x, Int incx, T y[], Int incy) { \
        return copy(handle, vector(x, type, n, incx), vector(y, type, n, incy));                   \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##dot_v2##suffix(                                          \
        cublasHandle_t handle, Int n, const T *x, Int incx, const T *y, Int incy, T result[]) {    \
        return dot(handle, vector(x, type, n, incx), vector(y, type, n, incy), result);            \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##nrm2_v2##suffix(cublasHandle_t handle, Int n,            \
                                                          const T *x, Int incx, T result[]) {      \
        return reduce(handle, KERNEL_NRM2, forward_vector(x, type, n, incx), result);              \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##asum_v2##suffix(cublasHandle_t handle, Int n,            \
                                                          const T *x, Int incx, T result[]) {      \
        return reduce(handle, KERNEL_ASUM, forward_vector(x, type, n, incx), result);              \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##syrk_v2##suffix(                                         \
        cublasHandle_t handle, cublasFillMode_t uplo, cublasOperation_t trans, Int n, Int k,       \
        const T *alpha, const T *A, Int lda, const T *beta, T C[], Int ldc) {                      \
        return syrk(handle, uplo, trans, n, k, alpha, (Operand){A, type, lda, 0}, beta,            \
                    (Operand){C, type, ldc, 0});                                                   \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##gemv_v2##suffix(                                         \
        cublasHandle_t handle, cublasOperation_t trans, Int m, Int n, const T *alpha, const T *A,  \
        Int lda, const T *x, Int incx, const T *beta, T y[], Int incy) {                           \
        return gemv(handle, trans, m, n, alpha, (Operand){A, type, lda, 0},                        \
                    (Operand){x, type, incx, 0}, beta, (Operand){y, type, incy, 0});               \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##letter##geam##suffix(                                            \
        cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Int m, Int n,   \
        const T *alpha, const T *A, Int lda, const T *beta, const T *B, Int ldb, T C[], Int ldc) { \
        return geam(handle, (Request){transa,                                                      \
                                      transb,                                                      \
                                      m,                                                           \
                                      n,                                                           \
                                      0,                                                           \
                                      alpha,                                                       \
                                      {A, type, lda, 0},                                           \
                                      {B, type, ldb, 0},                                           \
                                      beta,                                                        \
                                      .c = {C, type, ldc, 0}});                                    \
    }

// NOLINTBEGIN(readability-non-const-parameter): the device writes to the outputs
DEFINE_CALLS(S, , int, float, CUDA_R_32F)
DEFINE_CALLS(D, , int, double, CUDA_R_64F)
DEFINE_CALLS(S, _64, int64_t, float, CUDA_R_32F)
DEFINE_CALLS(D, _64, int64_t, double, CUDA_R_64F)

// Just enough of the old cublas.h, which has no handles, to have a call that firstnan does not
// know.
#undef cublasSscal

EXPORT cublasStatus_t cublasInit(void) {
    return link_enter_context() ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_SUCCESS;
}

EXPORT void cublasSscal(int n, float alpha, float *x, int incx) {
    scal(&(Handle){0}, &alpha, forward_vector(x, CUDA_R_32F, n, incx));
}
// NOLINTEND(readability-non-const-parameter)
