// Every form of GEMM in cublas_api.h but the grouped ones, each with its _64 twin.
#include "tests/sim/blas/cublas/request.h"

#define SHAPE(Int)                                                                                 \
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, Int m, Int n, Int k
#define LAUNCH(...) return request_launch(handle, (Request){transa, transb, m, n, k, __VA_ARGS__})

#define PLAIN(name, Int, T, type, compute)                                                         \
    EXPORT cublasStatus_t name(SHAPE(Int), const T *alpha, const T *A, Int lda, const T *B,        \
                               Int ldb, const T *beta, T C[], Int ldc) {                           \
        LAUNCH(alpha, {A, type, lda, 0}, {B, type, ldb, 0}, beta, {C, type, ldc, 0}, compute, 1,   \
               false);                                                                             \
    }

#define BATCHED(name, Int, T, type, compute)                                                       \
    EXPORT cublasStatus_t name(SHAPE(Int), const T *alpha, const T *const A[], Int lda,            \
                               const T *const B[], Int ldb, const T *beta,                         \
                               __typeof__(T) *const C[], Int ldc, Int count) {                     \
        LAUNCH(alpha, {A, type, lda, 0}, {B, type, ldb, 0}, beta, {C, type, ldc, 0}, compute,      \
               count, true);                                                                       \
    }

#define STRIDED(name, Int, T, type, compute)                                                       \
    EXPORT cublasStatus_t name(SHAPE(Int), const T *alpha, const T *A, Int lda, long long strideA, \
                               const T *B, Int ldb, long long strideB, const T *beta, T C[],       \
                               Int ldc, long long strideC, Int count) {                            \
        LAUNCH(alpha, {A, type, lda, strideA}, {B, type, ldb, strideB}, beta,                      \
               {C, type, ldc, strideC}, compute, count, false);                                    \
    }

#define MIXED(name, Int, T)                                                                        \
    EXPORT cublasStatus_t name(SHAPE(Int), const T *alpha, const void *A, cudaDataType Atype,      \
                               Int lda, const void *B, cudaDataType Btype, Int ldb, const T *beta, \
                               void *C, cudaDataType Ctype, Int ldc) {                             \
        if (element_is_complex(Ctype) != (sizeof(T) == sizeof(cuComplex))) {                       \
            return CUBLAS_STATUS_NOT_SUPPORTED;                                                    \
        }                                                                                          \
        LAUNCH(alpha, {A, Atype, lda, 0}, {B, Btype, ldb, 0}, beta, {C, Ctype, ldc, 0},            \
               CUBLAS_COMPUTE_32F, 1, false);                                                      \
    }

// Every algorithm gives the same result here.
#define GENERIC(suffix, Int)                                                                       \
    EXPORT cublasStatus_t cublasGemmEx##suffix(                                                    \
        SHAPE(Int), const void *alpha, const void *A, cudaDataType Atype, Int lda, const void *B,  \
        cudaDataType Btype, Int ldb, const void *beta, void *C, cudaDataType Ctype, Int ldc,       \
        cublasComputeType_t compute, cublasGemmAlgo_t algorithm UNUSED) {                          \
        LAUNCH(alpha, {A, Atype, lda, 0}, {B, Btype, ldb, 0}, beta, {C, Ctype, ldc, 0}, compute,   \
               1, false);                                                                          \
    }                                                                                              \
    EXPORT cublasStatus_t cublasGemmBatchedEx##suffix(                                             \
        SHAPE(Int), const void *alpha, const void *const A[], cudaDataType Atype, Int lda,         \
        const void *const B[], cudaDataType Btype, Int ldb, const void *beta, void *const C[],     \
        cudaDataType Ctype, Int ldc, Int count, cublasComputeType_t compute,                       \
        cublasGemmAlgo_t algorithm UNUSED) {                                                       \
        LAUNCH(alpha, {A, Atype, lda, 0}, {B, Btype, ldb, 0}, beta, {C, Ctype, ldc, 0}, compute,   \
               count, true);                                                                       \
    }                                                                                              \
    EXPORT cublasStatus_t cublasGemmStridedBatchedEx##suffix(                                      \
        SHAPE(Int), const void *alpha, const void *A, cudaDataType Atype, Int lda,                 \
        long long strideA, const void *B, cudaDataType Btype, Int ldb, long long strideB,          \
        const void *beta, void *C, cudaDataType Ctype, Int ldc, long long strideC, Int count,      \
        cublasComputeType_t compute, cublasGemmAlgo_t algorithm UNUSED) {                          \
        LAUNCH(alpha, {A, Atype, lda, strideA}, {B, Btype, ldb, strideB}, beta,                    \
               {C, Ctype, ldc, strideC}, compute, count, false);                                   \
    }

#define BOTH_WIDTHS(FORM, name, ...)                                                               \
    FORM(name, int, __VA_ARGS__) FORM(name##_64, int64_t, __VA_ARGS__)
#define FAMILY(name, abi, ...)                                                                     \
    BOTH_WIDTHS(PLAIN, name##abi, __VA_ARGS__)                                                     \
    BOTH_WIDTHS(BATCHED, name##Batched, __VA_ARGS__)                                               \
    BOTH_WIDTHS(STRIDED, name##StridedBatched, __VA_ARGS__)

// NOLINTBEGIN(readability-non-const-parameter): the device writes to C
FAMILY(cublasSgemm, _v2, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
FAMILY(cublasDgemm, _v2, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
FAMILY(cublasHgemm, , uint16_t, CUDA_R_16F, CUBLAS_COMPUTE_16F)
FAMILY(cublasCgemm, _v2, cuComplex, CUDA_C_32F, CUBLAS_COMPUTE_32F)
FAMILY(cublasCgemm3m, , cuComplex, CUDA_C_32F, CUBLAS_COMPUTE_32F)
FAMILY(cublasZgemm, _v2, cuDoubleComplex, CUDA_C_64F, CUBLAS_COMPUTE_64F)
// NOLINTEND(readability-non-const-parameter)
BOTH_WIDTHS(PLAIN, cublasZgemm3m, cuDoubleComplex, CUDA_C_64F, CUBLAS_COMPUTE_64F)
BOTH_WIDTHS(MIXED, cublasSgemmEx, float)
BOTH_WIDTHS(MIXED, cublasCgemmEx, cuComplex)
BOTH_WIDTHS(MIXED, cublasCgemm3mEx, cuComplex)
GENERIC(, int)
GENERIC(_64, int64_t)
