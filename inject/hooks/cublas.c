// cuBLAS's GEMM in all its forms: a macro for each parameter list, then a row for each function.
// Every row also hooks the function's _64 form.
#include "inject/hooks/gemm.h"

// clang-format off

#define CUBLAS_ROW(name, suffix, wide, params, args, after)                                        \
    HOOK(cublas_library, cublasStatus_t, hook_##name##wide, #name #suffix #wide, #name #wide, 0,   \
         false, params, args, OUTERMOST(gemm_queueing(&call, handle)), OUTERMOST(after))

#define BOTH_WIDTHS(FORM, kind, ...)                                                               \
    FORM(int, , kind, __VA_ARGS__);                                                                \
    FORM(int64_t, _64, kind, __VA_ARGS__)

#define HEAD(Int) cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b,           \
                  Int m, Int n, Int k, const void *alpha
#define HEAD_ARGS handle, op_a, op_b, m, n, k, alpha

#define QUEUED(...)                                                                                \
    queued(&call, handle, &(Gemm){.op_a = op_a, .op_b = op_b, .m = m, .n = n, .k = k,              \
                                  .beta = beta, __VA_ARGS__})

static void queued(const Call *call, cublasHandle_t handle, const Gemm *gemm) {
    Op op;
    op_init(&op, call->hook->name, METHOD_SCAN);
    gemm_describe(&op, call, handle, gemm);
    gemm_observe(&op, call, handle);
}

// One type throughout

#define PLAIN(Int, wide, kind, suffix, type)                                                       \
    CUBLAS_ROW(cublas##kind, suffix, wide,                                                         \
        (HEAD(Int), const void *A, Int lda, const void *B, Int ldb, const void *beta,              \
         void *C, Int ldc),                                                                        \
        (HEAD_ARGS, A, lda, B, ldb, beta, C, ldc),                                                 \
        QUEUED(.a = {A, type, lda}, .b = {B, type, ldb}, .c = {C, type, ldc},                      \
               .beta_type = (type), .batches = 1))

BOTH_WIDTHS(PLAIN, Sgemm, _v2, CUDA_R_32F);
BOTH_WIDTHS(PLAIN, Dgemm, _v2, CUDA_R_64F);
BOTH_WIDTHS(PLAIN, Hgemm, , CUDA_R_16F);
BOTH_WIDTHS(PLAIN, Cgemm, _v2, CUDA_C_32F);
BOTH_WIDTHS(PLAIN, Zgemm, _v2, CUDA_C_64F);
BOTH_WIDTHS(PLAIN, Cgemm3m, , CUDA_C_32F);
BOTH_WIDTHS(PLAIN, Zgemm3m, , CUDA_C_64F);

#define BATCHED(Int, wide, kind, type)                                                             \
    CUBLAS_ROW(cublas##kind##Batched, , wide,                                                      \
        (HEAD(Int), const void *A, Int lda, const void *B, Int ldb, const void *beta,              \
         const void *C, Int ldc, Int batches),                                                     \
        (HEAD_ARGS, A, lda, B, ldb, beta, C, ldc, batches),                                        \
        QUEUED(.a = {A, type, lda}, .b = {B, type, ldb}, .c = {C, type, ldc},                      \
               .beta_type = (type), .batches = batches, .indirect = true));                        \
    CUBLAS_ROW(cublas##kind##StridedBatched, , wide,                                               \
        (HEAD(Int), const void *A, Int lda, long long stride_a,                                    \
         const void *B, Int ldb, long long stride_b, const void *beta,                             \
         void *C, Int ldc, long long stride_c, Int batches),                                       \
        (HEAD_ARGS, A, lda, stride_a, B, ldb, stride_b, beta, C, ldc, stride_c, batches),          \
        QUEUED(.a = {A, type, lda, stride_a}, .b = {B, type, ldb, stride_b},                       \
               .c = {C, type, ldc, stride_c}, .beta_type = (type), .batches = batches))

BOTH_WIDTHS(BATCHED, Sgemm, CUDA_R_32F);
BOTH_WIDTHS(BATCHED, Dgemm, CUDA_R_64F);
BOTH_WIDTHS(BATCHED, Hgemm, CUDA_R_16F);
BOTH_WIDTHS(BATCHED, Cgemm, CUDA_C_32F);
BOTH_WIDTHS(BATCHED, Zgemm, CUDA_C_64F);
BOTH_WIDTHS(BATCHED, Cgemm3m, CUDA_C_32F);

// A type for each matrix

#define TYPED(Int) HEAD(Int), const void *A, cudaDataType type_a, Int lda,                         \
                   const void *B, cudaDataType type_b, Int ldb, const void *beta,                  \
                   void *C, cudaDataType type_c, Int ldc
#define TYPED_ARGS HEAD_ARGS, A, type_a, lda, B, type_b, ldb, beta, C, type_c, ldc
#define TYPED_MATRICES .a = {A, type_a, lda}, .b = {B, type_b, ldb}, .c = {C, type_c, ldc}

#define MIXED(Int, wide, kind, scalar_type)                                                        \
    CUBLAS_ROW(cublas##kind##Ex, , wide, (TYPED(Int)), (TYPED_ARGS),                               \
        QUEUED(TYPED_MATRICES, .beta_type = (scalar_type), .batches = 1))

BOTH_WIDTHS(MIXED, Sgemm, CUDA_R_32F);
BOTH_WIDTHS(MIXED, Cgemm, CUDA_C_32F);
BOTH_WIDTHS(MIXED, Cgemm3m, CUDA_C_32F);

#define COMPUTE cublasComputeType_t compute, cublasGemmAlgo_t algorithm

#define GENERAL(Int, wide)                                                                         \
    CUBLAS_ROW(cublasGemmEx, , wide, (TYPED(Int), COMPUTE), (TYPED_ARGS, compute, algorithm),      \
        QUEUED(TYPED_MATRICES, .beta_type = gemm_scalar_type(compute, type_c), .batches = 1));     \
    CUBLAS_ROW(cublasGemmBatchedEx, , wide, (TYPED(Int), Int batches, COMPUTE),                    \
        (TYPED_ARGS, batches, compute, algorithm),                                                 \
        QUEUED(TYPED_MATRICES, .beta_type = gemm_scalar_type(compute, type_c),                     \
               .batches = batches, .indirect = true));                                             \
    CUBLAS_ROW(cublasGemmStridedBatchedEx, , wide,                                                 \
        (HEAD(Int), const void *A, cudaDataType type_a, Int lda, long long stride_a,               \
         const void *B, cudaDataType type_b, Int ldb, long long stride_b, const void *beta,        \
         void *C, cudaDataType type_c, Int ldc, long long stride_c, Int batches, COMPUTE),         \
        (HEAD_ARGS, A, type_a, lda, stride_a, B, type_b, ldb, stride_b, beta,                      \
         C, type_c, ldc, stride_c, batches, compute, algorithm),                                   \
        QUEUED(.a = {A, type_a, lda, stride_a}, .b = {B, type_b, ldb, stride_b},                   \
               .c = {C, type_c, ldc, stride_c}, .beta_type = gemm_scalar_type(compute, type_c),    \
               .batches = batches))

GENERAL(int, );
GENERAL(int64_t, _64);

// Groups of batches, each with its own shape. The shapes are in host memory.

typedef struct {
    size_t integer_bytes;
    const void *m, *n, *ldc, *sizes;
    int64_t count;
    void *const *c;
    cudaDataType type_c;
} Groups;

static int64_t group_value(const Groups *groups, const void *array, int64_t group) {
    return groups->integer_bytes == sizeof(int) ? ((const int *)array)[group]
                                                : ((const int64_t *)array)[group];
}

// clang-format on

// The host knows no address in a pointer array, so the inputs are left out.
static void queued_groups(const Call *call, cublasHandle_t handle, const Groups *groups) {
    Op op;
    op_init(&op, call->hook->name, METHOD_SCAN);
    void *const *c = groups->c;
    for (int64_t group = 0; group < groups->count; group++) {
        Gemm gemm = {.m = group_value(groups, groups->m, group),
                     .n = group_value(groups, groups->n, group),
                     .c = {c, groups->type_c, group_value(groups, groups->ldc, group)},
                     .batches = group_value(groups, groups->sizes, group),
                     .indirect = true};
        gemm_describe(&op, call, handle, &gemm);
        c += gemm.batches;
    }
    gemm_observe(&op, call, handle);
}

// clang-format off

#define GROUPED_HEAD cublasHandle_t handle, const void *op_a, const void *op_b, const void *m,     \
                     const void *n, const void *k, const void *alpha
#define QUEUED_GROUPS(type)                                                                        \
    queued_groups(&call, handle, &(Groups){sizeof count, m, n, ldc, sizes, count, C, type})

#define GROUPED(Int, wide, kind, type)                                                             \
    CUBLAS_ROW(cublas##kind##GroupedBatched, , wide,                                               \
        (GROUPED_HEAD, const void *A, const void *lda, const void *B, const void *ldb,             \
         const void *beta, void *const *C, const void *ldc, Int count, const void *sizes),         \
        (HEAD_ARGS, A, lda, B, ldb, beta, C, ldc, count, sizes), QUEUED_GROUPS(type))

BOTH_WIDTHS(GROUPED, Sgemm, CUDA_R_32F);
BOTH_WIDTHS(GROUPED, Dgemm, CUDA_R_64F);

#define GROUPED_GENERAL(Int, wide)                                                                 \
    CUBLAS_ROW(cublasGemmGroupedBatchedEx, , wide,                                                 \
        (GROUPED_HEAD, const void *A, cudaDataType type_a, const void *lda,                        \
         const void *B, cudaDataType type_b, const void *ldb, const void *beta,                    \
         void *const *C, cudaDataType type_c, const void *ldc, Int count, const void *sizes,       \
         cublasComputeType_t compute),                                                             \
        (TYPED_ARGS, count, sizes, compute), QUEUED_GROUPS(type_c))

GROUPED_GENERAL(int, );
GROUPED_GENERAL(int64_t, _64);

// clang-format on
