// The grouped GEMMs. All of a call's groups go in one launch.
#include "tests/sim/blas/cublas/request.h"

static cublasStatus_t check_call(const Handle *handle, int64_t group_count) {
    TRY(handle_check(handle));
    TRY(status_require(group_count >= 0));
    if (handle->pointer_mode != CUBLAS_POINTER_MODE_HOST) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    return group_count <= MAX_GROUPS ? CUBLAS_STATUS_SUCCESS
                                     : status_unsupported("a GEMM with so many groups");
}

// The request holds the call's whole arrays of factors and pointers, and this group comes next.
static cublasStatus_t add_group(const Handle *handle, GroupedGemm *grouped, Request request) {
    cudaDataType scale_type = CUDA_R_32F;
    if (!gemm_supports(request.compute, request.a.type, request.b.type, request.c.type,
                       &scale_type)) {
        return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    TRY(status_require(request.alpha && request.beta));
    request.alpha = (const char *)request.alpha + grouped->count * element_bytes(scale_type);
    request.beta = (const char *)request.beta + grouped->count * element_bytes(scale_type);
    for (int64_t i = 0; i < grouped->count; i++) {
        request.a.address = (void *const *)request.a.address + grouped->groups[i].batches;
        request.b.address = (void *const *)request.b.address + grouped->groups[i].batches;
        request.c.address = (void *const *)request.c.address + grouped->groups[i].batches;
    }
    return request_describe(handle, &request, &grouped->groups[grouped->count++]);
}

#define SHAPES(Int)                                                                                \
    cublasHandle_t handle, const cublasOperation_t transa[], const cublasOperation_t transb[],     \
        const Int m[], const Int n[], const Int k[]

#define LAUNCH(Atype, Btype, Ctype, compute)                                                       \
    TRY(check_call(handle, count));                                                                \
    GroupedGemm grouped = {0};                                                                     \
    for (int64_t i = 0; i < count; i++) {                                                          \
        Request request = {transa[i],                                                              \
                           transb[i],                                                              \
                           m[i],                                                                   \
                           n[i],                                                                   \
                           k[i],                                                                   \
                           alpha,                                                                  \
                           {A, Atype, lda[i], 0},                                                  \
                           {B, Btype, ldb[i], 0},                                                  \
                           beta,                                                                   \
                           {C, Ctype, ldc[i], 0},                                                  \
                           compute,                                                                \
                           group_size[i],                                                          \
                           true};                                                                  \
        TRY(add_group(handle, &grouped, request));                                                 \
    }                                                                                              \
    return kernels_launch(handle, KERNEL_GROUPED_GEMM, &grouped)

#define TYPED(name, Int, T, type, compute)                                                         \
    EXPORT cublasStatus_t name(SHAPES(Int), const T alpha[], const T *const A[], const Int lda[],  \
                               const T *const B[], const Int ldb[], const T beta[],                \
                               __typeof__(T) *const C[], const Int ldc[], Int count,               \
                               const Int group_size[]) {                                           \
        LAUNCH(type, type, type, compute);                                                         \
    }

#define GENERIC(name, Int)                                                                         \
    EXPORT cublasStatus_t name(SHAPES(Int), const void *alpha, const void *const A[],              \
                               cudaDataType Atype, const Int lda[], const void *const B[],         \
                               cudaDataType Btype, const Int ldb[], const void *beta,              \
                               void *const C[], cudaDataType Ctype, const Int ldc[], Int count,    \
                               const Int group_size[], cublasComputeType_t compute) {              \
        LAUNCH(Atype, Btype, Ctype, compute);                                                      \
    }

TYPED(cublasSgemmGroupedBatched, int, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
TYPED(cublasSgemmGroupedBatched_64, int64_t, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
TYPED(cublasDgemmGroupedBatched, int, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
TYPED(cublasDgemmGroupedBatched_64, int64_t, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
GENERIC(cublasGemmGroupedBatchedEx, int)
GENERIC(cublasGemmGroupedBatchedEx_64, int64_t)
