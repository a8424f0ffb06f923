// The two calls of cuBLASLt that write floats.
#include "inject/hooks/libraries/blas/lt_operands.h"
#include "inject/system/loader.h"

static const Library cublaslt_library;

static const char *cublaslt_error_name(int status) {
    __typeof__(cublasLtGetStatusName) *name_of = loader_find_anywhere("cublasLtGetStatusName");
    return name_of ? name_of(status) : "an unknown cuBLASLt error";
}

static const Library cublaslt_library = {CUBLAS_STATUS_NOT_INITIALIZED, cublaslt_error_name};

typedef struct {
    LtRead *read;
    LtDescribe *describe;
} LtKind;

static const LtKind MATMUL = {lt_read_matmul, lt_describe_matmul};
static const LtKind TRANSFORM = {lt_read_transform, lt_describe_transform};

static void queueing(const Call *call, const LtKind *kind, const LtCall *lt, CUstream stream) {
    observe_queueing(stream);
    if (observe_previews(call->hook->name) && lt->descriptor) {
        LtFacts facts;
        kind->read(&facts, call, lt);
        Op op;
        op_init(&op, call->hook->name);
        kind->describe(&op, &facts);
        observe_op_preview(&op, stream);
    }
}

static void queued(const Call *call, const LtKind *kind, const LtCall *lt, CUstream stream) {
    LtFacts facts;
    kind->read(&facts, call, lt);
    OpKey key;
    op_key_init(&key, call->hook);
    op_key_add_bytes(&key, &facts, sizeof facts);
    if (!observe_repeat(&key, RETURN_SLOT, stream)) {
        Op op;
        op_init(&op, call->hook->name);
        op.return_slot = RETURN_SLOT;
        kind->describe(&op, &facts);
        observe_keyed_op(&op, &key, stream);
    }
}

#define LT_HOOK(name, params, args, kind, ...)                                                     \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), cublasStatus_t params), #name);  \
    HOOK(cublaslt_library, cublasStatus_t, hook_##name, #name, #name, 0, false, params, args,      \
         OUTERMOST(queueing(&call, &(kind), &(LtCall){__VA_ARGS__}, call_stream(&call, stream))),  \
         OUTERMOST(queued(&call, &(kind), &(LtCall){__VA_ARGS__}, call_stream(&call, stream))))

LT_HOOK(cublasLtMatmul,
        (cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul, const void *alpha, const void *A,
         cublasLtMatrixLayout_t a, const void *B, cublasLtMatrixLayout_t b, const void *beta,
         const void *C, cublasLtMatrixLayout_t c, void *D, cublasLtMatrixLayout_t d,
         const cublasLtMatmulAlgo_t *algorithm, void *workspace, size_t workspace_bytes,
         cudaStream_t stream),
        (handle, matmul, alpha, A, a, B, b, beta, C, c, D, d, algorithm, workspace, workspace_bytes,
         stream),
        MATMUL, matmul, alpha, beta, {A, a}, {B, b}, {C, c}, {D, d});

LT_HOOK(cublasLtMatrixTransform,
        (cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t transform, const void *alpha,
         const void *A, cublasLtMatrixLayout_t a, const void *beta, const void *B,
         cublasLtMatrixLayout_t b, void *C, cublasLtMatrixLayout_t c, cudaStream_t stream),
        (handle, transform, alpha, A, a, beta, B, b, C, c, stream), TRANSFORM, transform, alpha,
        beta, {A, a}, {B, b}, .d = {C, c});
