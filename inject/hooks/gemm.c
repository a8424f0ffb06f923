#include "inject/hooks/gemm.h"

#include "inject/hooks/data_types.h"

enum {
    GET_STREAM,
    GET_POINTER_MODE
};

static const char *cublas_error_name(int status) {
    __typeof__(cublasGetStatusName) *name_of = library_find(&cublas_library, "cublasGetStatusName");
    return name_of ? name_of(status) : "an unknown cuBLAS error";
}

const Library cublas_library = {{"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"},
                                CUBLAS_STATUS_NOT_INITIALIZED,
                                cublas_error_name};

cudaDataType gemm_scalar_type(cublasComputeType_t compute, cudaDataType c_type) {

    if (c_type == CUDA_R_64F || c_type == CUDA_C_64F || c_type == CUDA_C_32F) {
        return c_type;
    }
    bool is_half = compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC;
    return is_half ? CUDA_R_16F : CUDA_R_32F;
}

static Tensor tensor_of(const char *name, const Gemm *gemm, GemmMatrix matrix,
                        cublasOperation_t operation, int64_t rows, int64_t columns) {
    bool transposed = operation != CUBLAS_OP_N;
    return (Tensor){.name = name,
                    .address = (uintptr_t)matrix.data,
                    .rows = transposed ? columns : rows,
                    .columns = transposed ? rows : columns,
                    .leading = matrix.leading,
                    .batches = gemm->batches,
                    .batch_stride = matrix.batch_stride,
                    .indirect = gemm->indirect};
}

// With beta 0, C may hold anything. In device pointer mode the host cannot look.
static bool may_read_c(const Call *call, cublasHandle_t handle, const Gemm *gemm) {
    __typeof__(cublasGetPointerMode) *get_mode =
        call_companion(call, GET_POINTER_MODE, "cublasGetPointerMode_v2");
    cublasPointerMode_t mode;
    return !get_mode || get_mode(handle, &mode) != CUBLAS_STATUS_SUCCESS ||
           mode != CUBLAS_POINTER_MODE_HOST || !scalar_is_zero(gemm->beta_type, gemm->beta);
}

void gemm_describe(Op *op, const Call *call, cublasHandle_t handle, const Gemm *gemm) {
    if (gemm->m <= 0 || gemm->n <= 0 || gemm->batches <= 0) {
        return;
    }
    Tensor c = tensor_of("C", gemm, gemm->c, CUBLAS_OP_N, gemm->m, gemm->n);
    op_add_typed_input(op, gemm->a.type,
                       tensor_of("A", gemm, gemm->a, gemm->op_a, gemm->m, gemm->k));
    op_add_typed_input(op, gemm->b.type,
                       tensor_of("B", gemm, gemm->b, gemm->op_b, gemm->k, gemm->n));
    if (may_read_c(call, handle, gemm)) {
        op_add_typed_input(op, gemm->c.type, c);
    }
    op_add_typed_output(op, gemm->c.type, c);
}

// NULL if cuBLAS does not tell. To cuBLAS, stream 0 is always the legacy stream.
static CUstream stream_of(const Call *call, cublasHandle_t handle) {
    __typeof__(cublasGetStream) *get_stream =
        call_companion(call, GET_STREAM, "cublasGetStream_v2");
    cudaStream_t stream;
    bool known = get_stream && get_stream(handle, &stream) == CUBLAS_STATUS_SUCCESS;
    return known ? call_stream(call, stream) : NULL;
}

void gemm_queueing(const Call *call, cublasHandle_t handle) {
    CUstream stream = stream_of(call, handle);
    if (stream) {
        observe_queueing(stream);
    }
}

void gemm_observe(Op *op, const Call *call, cublasHandle_t handle) {
    CUstream stream = stream_of(call, handle);
    if (stream) {
        observe_op(op, stream);
    } else {
        observe_unchecked(op->name, "cuBLAS did not give the handle's stream", CU_STREAM_LEGACY);
    }
}
