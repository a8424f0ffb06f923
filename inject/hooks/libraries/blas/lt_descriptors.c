#include "inject/hooks/libraries/blas/lt_descriptors.h"

#include <string.h>

enum {
    GET_LAYOUT_ATTRIBUTE,
    GET_CALL_ATTRIBUTE
};

// Newer than CUDA 12.4's header.
enum {
    LAYOUT_BATCH_MODE = 8,
    MATMUL_A_SCALE_MODE = 31, // those of B, C and D follow
    MATMUL_D_OUT_SCALE_POINTER = 36,
    MATMUL_ALPHA_BATCH_STRIDE = 39,
    MATMUL_BETA_BATCH_STRIDE = 40
};

typedef __typeof__(cublasLtMatrixLayoutGetAttribute) GetLayout;

typedef struct {
    __typeof__(cublasLtMatmulDescGetAttribute) *get;
    cublasLtMatmulDesc_t matmul;
} Reader;

// An attribute that cannot be read leaves the variable as it was. These macros need a `size_t
// written` in scope.
#define READ(get, descriptor, attribute, variable)                                                 \
    ((get)(descriptor, (int)(attribute), &(variable), sizeof(variable), &written) == 0)
// A library that is older than an attribute calls it invalid, and cannot be using it.
#define READ_NEWER(get, descriptor, attribute, variable)                                           \
    is_read_or_absent((get)(descriptor, (int)(attribute), &(variable), sizeof(variable), &written))
#define READ_NEWER_MATMUL(attribute, variable)                                                     \
    READ_NEWER(reader.get, reader.matmul, attribute, variable)
#define READ_LAYOUT(attribute, variable)                                                           \
    READ(get, operand.layout, CUBLASLT_MATRIX_LAYOUT_##attribute, variable)
#define READ_MATMUL(attribute, variable)                                                           \
    READ(reader.get, reader.matmul, CUBLASLT_MATMUL_DESC_##attribute, variable)

static bool is_read_or_absent(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS || status == CUBLAS_STATUS_INVALID_VALUE;
}

static void read_matrix(LtMatrix *matrix, GetLayout *get, LtOperand operand) {
    size_t written;
    matrix->address = (uintptr_t)operand.data;
    matrix->is_read = operand.layout && READ_LAYOUT(TYPE, matrix->type) &&
                      READ_LAYOUT(ORDER, matrix->order) && READ_LAYOUT(ROWS, matrix->rows) &&
                      READ_LAYOUT(COLS, matrix->columns) && READ_LAYOUT(LD, matrix->leading) &&
                      READ_LAYOUT(BATCH_COUNT, matrix->batches) &&
                      READ_LAYOUT(STRIDED_BATCH_OFFSET, matrix->batch_stride) &&
                      READ_LAYOUT(PLANE_OFFSET, matrix->plane_offset) &&
                      READ_NEWER(get, operand.layout, LAYOUT_BATCH_MODE, matrix->batch_mode);
}

static void read_factor(LtFactor *factor, const void *address, cudaDataType type, bool on_host) {
    factor->address = address;
    factor->on_host = on_host;
    factor->value = scalar_bytes_of((Scalar){NULL, address, type, on_host});
}

static void read_factors_and_matrices(LtFacts *facts, GetLayout *get, const LtCall *lt) {
    static const ScalarBytes zero;
    int32_t mode = facts->pointer_mode;
    bool has_no_beta = mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO;
    bool on_host = mode == CUBLASLT_POINTER_MODE_HOST;
    read_factor(&facts->alpha, lt->alpha, facts->factor_type, on_host);
    read_factor(&facts->beta, has_no_beta ? &zero : lt->beta, facts->factor_type,
                on_host || has_no_beta ||
                    mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    read_matrix(&facts->a, get, lt->a);
    read_matrix(&facts->b, get, lt->b);
    read_matrix(&facts->c, get, lt->c);
    if (lt->d.layout == lt->c.layout) {
        memcpy(&facts->d, &facts->c, sizeof facts->d);
        facts->d.address = (uintptr_t)lt->d.data;
    } else {
        read_matrix(&facts->d, get, lt->d);
    }
}

// GELU keeps its input in the auxiliary matrix, for its gradient to read. ReLU keeps only a mask of
// bits there.
static bool read_epilogue(LtFacts *facts, Reader reader) {
    size_t written;
    if (!READ_MATMUL(EPILOGUE, facts->epilogue) || !READ_MATMUL(FILL_MODE, facts->fill_mode)) {
        return false;
    }
    uint32_t epilogue = facts->epilogue;
    LtExtra *bias = &facts->bias, *aux = &facts->aux;
    bias->is_used = epilogue & (CUBLASLT_EPILOGUE_BIAS | EPILOGUES_THAT_WRITE_BIAS);
    bias->is_read = bias->is_used && READ_MATMUL(BIAS_POINTER, bias->address) &&
                    READ_MATMUL(BIAS_BATCH_STRIDE, bias->batch_stride) &&
                    READ_MATMUL(BIAS_DATA_TYPE, bias->type);
    aux->is_used =
        (epilogue & EPILOGUE_AUX) && (epilogue & (CUBLASLT_EPILOGUE_GELU | EPILOGUE_DGELU));
    aux->is_read = aux->is_used && READ_MATMUL(EPILOGUE_AUX_POINTER, aux->address) &&
                   READ_MATMUL(EPILOGUE_AUX_LD, aux->leading) &&
                   READ_MATMUL(EPILOGUE_AUX_BATCH_STRIDE, aux->batch_stride) &&
                   READ_MATMUL(EPILOGUE_AUX_DATA_TYPE, aux->type);
    return !aux->is_used || !(epilogue & CUBLASLT_EPILOGUE_GELU) ||
           READ_NEWER_MATMUL(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, facts->aux_amax);
}

static bool read_scales(LtFacts *facts, Reader reader) {
    size_t written;
    bool is_read = READ_NEWER_MATMUL(CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, facts->amax) &&
                   READ_NEWER_MATMUL(MATMUL_D_OUT_SCALE_POINTER, facts->block_scales);
    for (int i = 0; is_read && i < LT_SCALES; i++) {
        int32_t mode = 0;
        is_read = READ_NEWER_MATMUL(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER + i, facts->scales[i]) &&
                  (!facts->scales[i] || READ_NEWER_MATMUL(MATMUL_A_SCALE_MODE + i, mode));
        facts->scale_tables |= (uint32_t)(mode != 0) << i;
    }
    return is_read;
}

static bool read_factor_strides(LtFacts *facts, Reader reader) {
    size_t written;
    int64_t alpha = 0, beta = 0;
    bool is_read = READ_NEWER_MATMUL(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE,
                                     facts->alpha_batch_stride) &&
                   READ_NEWER_MATMUL(MATMUL_ALPHA_BATCH_STRIDE, alpha) &&
                   READ_NEWER_MATMUL(MATMUL_BETA_BATCH_STRIDE, beta);
    facts->has_factor_per_batch = alpha || beta;
    return is_read;
}

static GetLayout *layout_getter(const Call *call) {
    return call_companion(call, GET_LAYOUT_ATTRIBUTE, "cublasLtMatrixLayoutGetAttribute");
}

void lt_read_matmul(LtFacts *facts, const Call *call, const LtCall *lt) {
    GetLayout *get_layout = layout_getter(call);
    Reader reader = {call_companion(call, GET_CALL_ATTRIBUTE, "cublasLtMatmulDescGetAttribute"),
                     lt->descriptor};
    size_t written;
    memset(facts, 0, sizeof *facts);
    facts->is_read = get_layout && reader.get && READ_MATMUL(POINTER_MODE, facts->pointer_mode) &&
                     READ_MATMUL(SCALE_TYPE, facts->factor_type);
    if (!facts->is_read) {
        return;
    }
    read_factors_and_matrices(facts, get_layout, lt);
    facts->has_shape = READ_MATMUL(TRANSA, facts->transa) && READ_MATMUL(TRANSB, facts->transb) &&
                       READ_MATMUL(COMPUTE_TYPE, facts->compute_type);
    facts->is_read = (facts->alpha.on_host || read_factor_strides(facts, reader)) &&
                     read_epilogue(facts, reader) && read_scales(facts, reader);
}

void lt_read_transform(LtFacts *facts, const Call *call, const LtCall *lt) {
    GetLayout *get_layout = layout_getter(call);
    __typeof__(cublasLtMatrixTransformDescGetAttribute) *get =
        call_companion(call, GET_CALL_ATTRIBUTE, "cublasLtMatrixTransformDescGetAttribute");
    size_t written;
    memset(facts, 0, sizeof *facts);
    facts->is_read =
        get_layout && get &&
        READ(get, lt->descriptor, CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE,
             facts->pointer_mode) &&
        READ(get, lt->descriptor, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, facts->factor_type);
    if (facts->is_read) {
        read_factors_and_matrices(facts, get_layout, lt);
    }
}
