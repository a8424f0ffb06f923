// The two calls of cuBLASLt that write floats.
#include "inject/hooks/blas/lt_operands.h"

static const Library cublaslt_library;

static const char *cublaslt_error_name(int status) {
    __typeof__(cublasLtGetStatusName) *name_of =
        library_find(&cublaslt_library, "cublasLtGetStatusName");
    return name_of ? name_of(status) : "an unknown cuBLASLt error";
}

static const Library cublaslt_library = {
    {"libcublasLt.so.13", "libcublasLt.so.12", "libcublasLt.so.11"},
    CUBLAS_STATUS_NOT_INITIALIZED,
    cublaslt_error_name};

static void queueing(const Call *call, LtDescribe *describe, const LtCall *lt, CUstream stream) {
    observe_queueing(stream);
    if (observe_previews(call->hook->name) && lt->descriptor) {
        Op op;
        op_init(&op, call->hook->name, METHOD_SCAN);
        describe(&op, call, lt);
        observe_op_preview(&op, stream);
    }
}

static void queued(const Call *call, LtDescribe *describe, const LtCall *lt, CUstream stream) {
    Op op;
    op_init(&op, call->hook->name, METHOD_SCAN);
    op.return_slot = RETURN_SLOT;
    describe(&op, call, lt);
    observe_op(&op, stream);
}

#define LT_HOOK(name, params, args, describe, ...)                                                 \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), cublasStatus_t params), #name);  \
    HOOK(cublaslt_library, cublasStatus_t, hook_##name, #name, #name, 0, false, params, args,      \
         OUTERMOST(queueing(&call, describe, &(LtCall){__VA_ARGS__}, call_stream(&call, stream))), \
         OUTERMOST(queued(&call, describe, &(LtCall){__VA_ARGS__}, call_stream(&call, stream))))

LT_HOOK(cublasLtMatmul,
        (cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul, const void *alpha, const void *A,
         cublasLtMatrixLayout_t a, const void *B, cublasLtMatrixLayout_t b, const void *beta,
         const void *C, cublasLtMatrixLayout_t c, void *D, cublasLtMatrixLayout_t d,
         const cublasLtMatmulAlgo_t *algorithm, void *workspace, size_t workspace_bytes,
         cudaStream_t stream),
        (handle, matmul, alpha, A, a, B, b, beta, C, c, D, d, algorithm, workspace, workspace_bytes,
         stream),
        lt_describe_matmul, matmul, alpha, beta, {A, a}, {B, b}, {C, c}, {D, d});

LT_HOOK(cublasLtMatrixTransform,
        (cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t transform, const void *alpha,
         const void *A, cublasLtMatrixLayout_t a, const void *beta, const void *B,
         cublasLtMatrixLayout_t b, void *C, cublasLtMatrixLayout_t c, cudaStream_t stream),
        (handle, transform, alpha, A, a, beta, B, b, C, c, stream), lt_describe_transform,
        transform, alpha, beta, {A, a}, {B, b}, .d = {C, c});
