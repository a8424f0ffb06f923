#include "inject/hooks/blas/lt_operands.h"

#include "inject/hooks/blas/names.h"
#include "inject/hooks/data_types.h"

enum {
    GET_LAYOUT_ATTRIBUTE,
    GET_CALL_ATTRIBUTE
};

// Newer than CUDA 12.4's header.
enum {
    LAYOUT_BATCH_MODE = 8,
    BATCH_MODE_POINTER_ARRAY = 1,
    MATMUL_A_SCALE_MODE = 31, // those of B, C and D follow
    MATMUL_D_OUT_SCALE_POINTER = 36
};

// Each epilogue is a combination of these.
enum {
    EPILOGUE_AUX = CUBLASLT_EPILOGUE_GELU_AUX & ~CUBLASLT_EPILOGUE_GELU,
    EPILOGUE_DGELU = CUBLASLT_EPILOGUE_DGELU & ~EPILOGUE_AUX,
    EPILOGUE_BGRAD = CUBLASLT_EPILOGUE_DGELU_BGRAD & ~CUBLASLT_EPILOGUE_DGELU
};

typedef struct {
    __typeof__(cublasLtMatrixLayoutGetAttribute) *get_layout;
    __typeof__(cublasLtMatmulDescGetAttribute) *get_matmul;
    cublasLtMatmulDesc_t matmul;
} Reader;

// An attribute that cannot be read leaves the variable as it was.
#define READ_LAYOUT(reader, layout, attribute, variable)                                           \
    ((reader)->get_layout(layout, attribute, &(variable), sizeof(variable), &(size_t){0}) == 0)
#define READ_NUMBERED(reader, number, variable)                                                    \
    ((reader)->get_matmul((reader)->matmul, (int)(number), &(variable), sizeof(variable),          \
                          &(size_t){0}) == 0)
#define READ_MATMUL(reader, attribute, variable)                                                   \
    READ_NUMBERED(reader, CUBLASLT_MATMUL_DESC_##attribute, variable)

typedef struct {
    bool is_known;
    bool is_from_fp8; // D alone: A is FP8
    cudaDataType type;
    uint64_t rows, columns; // as the program sees them, whatever their order in memory
    Tensor tensor;
} Matrix;

static Matrix read_matrix(const Reader *reader, const char *name, const void *data,
                          cublasLtMatrixLayout_t layout) {
    Matrix matrix = {.tensor = {.name = name, .address = (uintptr_t)data}};
    Tensor *tensor = &matrix.tensor;
    int32_t order, batches;
    int64_t plane_offset;
    if (!layout || !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_TYPE, matrix.type) ||
        !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_ORDER, order) ||
        !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_ROWS, matrix.rows) ||
        !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_COLS, matrix.columns) ||
        !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_LD, tensor->leading) ||
        !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batches) ||
        !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                     tensor->batch_stride) ||
        !READ_LAYOUT(reader, layout, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, plane_offset)) {
        return matrix;
    }
    uint32_t batch_mode;
    tensor->indirect = READ_LAYOUT(reader, layout, (int)LAYOUT_BATCH_MODE, batch_mode) &&
                       batch_mode == BATCH_MODE_POINTER_ARRAY;
    tensor->rows = order == CUBLASLT_ORDER_ROW ? matrix.columns : matrix.rows;
    tensor->columns = order == CUBLASLT_ORDER_ROW ? matrix.rows : matrix.columns;
    tensor->batches = batches > 0 ? batches : 0;
    // The tiled orders are for integers.
    bool is_plain = order == CUBLASLT_ORDER_COL || order == CUBLASLT_ORDER_ROW;
    matrix.is_known = (is_plain || data_type_is_integer(matrix.type)) && plane_offset == 0;
    return matrix;
}

static void add_input(Op *op, Matrix matrix) {
    if (!matrix.is_known) {
        op->has_unseen_inputs |= matrix.tensor.address != 0;
        return;
    }
    if (!matrix.tensor.indirect && matrix.tensor.batch_stride == 0) {
        matrix.tensor.batches = matrix.tensor.batches > 0; // they all share one matrix
    }
    op_add_typed_input(op, matrix.type, matrix.tensor);
}

static bool is_fp8(cudaDataType type) {
    return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}

// The type of the bias or the auxiliary matrix is D's unless it is set. From FP8 to FP8 or f32 the
// default depends on more than that, and firstnan does not guess.
static bool extra_type(const Matrix *d, int32_t set, cudaDataType *type) {
    bool is_unusual = is_fp8(d->type) || (d->is_from_fp8 && d->type == CUDA_R_32F);
    *type = set == -1 ? d->type : (cudaDataType)set;
    return !d->tensor.indirect && (set != -1 || !is_unusual);
}

static void add_extra(Op *op, bool is_output, bool is_known, cudaDataType type, Tensor tensor) {
    if (is_known) {
        (is_output ? op_add_typed_output : op_add_typed_input)(op, type, tensor);
    } else if (is_output) {
        op_mark_unchecked(op, "the layout of its epilogue's output is unknown");
    } else {
        op->has_unseen_inputs = true;
    }
}

static void add_bias(Op *op, const Reader *reader, const Matrix *d, uint32_t epilogue) {
    bool is_output =
        epilogue & (EPILOGUE_BGRAD | CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB);
    if (!is_output && !(epilogue & CUBLASLT_EPILOGUE_BIAS)) {
        return;
    }
    uint64_t length = epilogue & CUBLASLT_EPILOGUE_BGRADB ? d->columns : d->rows;
    Tensor bias = tensor_vector("bias", 0, 0, length);
    int32_t set_type = -1;
    cudaDataType type = d->type;
    bool is_known = READ_MATMUL(reader, BIAS_POINTER, bias.address) &&
                    READ_MATMUL(reader, BIAS_BATCH_STRIDE, bias.batch_stride) &&
                    READ_MATMUL(reader, BIAS_DATA_TYPE, set_type) && extra_type(d, set_type, &type);
    bias.batches = bias.batch_stride ? d->tensor.batches : 1;
    add_extra(op, is_output, is_known, type, bias);
}

// GELU keeps its input there, for its gradient to read. ReLU keeps only a mask of bits.
static void add_auxiliary(Op *op, const Reader *reader, const Matrix *d, uint32_t epilogue) {
    if (!(epilogue & EPILOGUE_AUX) || !(epilogue & (CUBLASLT_EPILOGUE_GELU | EPILOGUE_DGELU))) {
        return;
    }
    Tensor aux = {.name = "aux", .rows = d->rows, .columns = d->columns};
    int32_t set_type = -1;
    cudaDataType type = d->type;
    bool is_known = READ_MATMUL(reader, EPILOGUE_AUX_POINTER, aux.address) &&
                    READ_MATMUL(reader, EPILOGUE_AUX_LD, aux.leading) &&
                    READ_MATMUL(reader, EPILOGUE_AUX_BATCH_STRIDE, aux.batch_stride) &&
                    READ_MATMUL(reader, EPILOGUE_AUX_DATA_TYPE, set_type) &&
                    extra_type(d, set_type, &type);
    aux.batches = aux.batch_stride ? d->tensor.batches : 1;
    add_extra(op, epilogue & CUBLASLT_EPILOGUE_GELU, is_known, type, aux);
}

static const char unknown_layout[] = "its output has a layout that firstnan does not know";
static const char unreadable[] = "cuBLASLt's descriptors could not be read";

static void add_maxima(Op *op, const Reader *reader, uint32_t epilogue) {
    uint64_t amax;
    if (READ_MATMUL(reader, AMAX_D_POINTER, amax)) {
        op_add_output(op, tensor_vector("amax", FORMAT_F32, amax, 1));
    }
    bool keeps_gelu_input = (epilogue & EPILOGUE_AUX) && (epilogue & CUBLASLT_EPILOGUE_GELU);
    if (keeps_gelu_input && READ_MATMUL(reader, EPILOGUE_AUX_AMAX_POINTER, amax)) {
        op_add_output(op, tensor_vector("aux_amax", FORMAT_F32, amax, 1));
    }
}

static void add_outputs(Op *op, const Reader *reader, const Matrix *d) {
    uint32_t epilogue;
    int32_t fill;
    if (!d->is_known || !READ_MATMUL(reader, EPILOGUE, epilogue) ||
        (READ_MATMUL(reader, FILL_MODE, fill) && fill != CUBLAS_FILL_MODE_FULL)) {
        op_mark_unchecked(op, unknown_layout);
        return;
    }
    op_add_text(op, "epilogue", blas_epilogue_name(epilogue));
    op_add_typed_output(op, d->type, d->tensor);
    add_bias(op, reader, d, epilogue);
    add_auxiliary(op, reader, d, epilogue);
    add_maxima(op, reader, epilogue);
    uint64_t block_scales;
    if (READ_NUMBERED(reader, MATMUL_D_OUT_SCALE_POINTER, block_scales) && block_scales) {
        op_mark_unchecked(op, "it writes block scales, whose formats firstnan does not know");
    }
}

// The scales of FP8 matrices are single floats, unless a mode makes them tables.
static void add_scales(Op *op, const Reader *reader) {
    static const char *const names[] = {"A_scale", "B_scale", "C_scale", "D_scale"};
    for (int i = 0; i < 4; i++) {
        uint64_t scale;
        int32_t mode;
        if (!READ_NUMBERED(reader, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER + i, scale) || !scale) {
            continue;
        }
        if (READ_NUMBERED(reader, MATMUL_A_SCALE_MODE + i, mode) && mode != 0) {
            op->has_unseen_inputs = true;
        } else {
            op_add_input(op, tensor_vector(names[i], FORMAT_F32, scale, 1));
        }
    }
}

typedef struct {
    int32_t mode;
    Scalar alpha, beta;
} Factors;

static Factors factors_of(const LtCall *lt, int32_t mode, cudaDataType type) {
    static const double zeros[2];
    bool has_no_beta = mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO;
    bool on_host = mode == CUBLASLT_POINTER_MODE_HOST;
    return (Factors){
        mode,
        {"alpha", lt->alpha, type, on_host},
        {"beta", has_no_beta ? zeros : lt->beta, type,
         on_host || has_no_beta || mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST}};
}

// In the vector modes, a factor on the device has an entry for each row of the result.
static void add_factor(Op *op, const Factors *factors, Scalar factor, Tensor as_vector) {
    if (factor.on_host || factors->mode == CUBLASLT_POINTER_MODE_DEVICE) {
        op_add_scalar(op, factor);
    } else {
        as_vector.name = factor.name;
        as_vector.address = (uintptr_t)factor.address;
        op_add_typed_input(op, factor.type, as_vector);
    }
}

static void add_factors(Op *op, const Reader *reader, const Factors *factors, const Matrix *d) {
    Tensor vector = tensor_vector(NULL, 0, 0, d->rows), alphas = vector;
    if (READ_MATMUL(reader, ALPHA_VECTOR_BATCH_STRIDE, alphas.batch_stride) &&
        alphas.batch_stride) {
        alphas.batches = d->tensor.batches;
    }
    add_factor(op, factors, factors->alpha, alphas);
    add_factor(op, factors, factors->beta, vector);
}

static void add_shape(Op *op, const Reader *reader, const Matrix *a, const Matrix *b,
                      const Matrix *c, const Matrix *d) {
    int32_t transa, transb, compute;
    if (!READ_MATMUL(reader, TRANSA, transa) || !READ_MATMUL(reader, TRANSB, transb) ||
        !READ_MATMUL(reader, COMPUTE_TYPE, compute)) {
        return;
    }
    op_add_text(op, "compute_type", blas_compute_name(compute));
    op_add_text(op, "transa", blas_operation_name(transa));
    op_add_text(op, "transb", blas_operation_name(transb));
    op_add_integer(op, "m", (int64_t)d->rows);
    op_add_integer(op, "n", (int64_t)d->columns);
    op_add_integer(op, "k", (int64_t)(transa == CUBLAS_OP_N ? a->columns : a->rows));
    op_add_integer(op, "lda", (int64_t)a->tensor.leading);
    op_add_integer(op, "ldb", (int64_t)b->tensor.leading);
    op_add_integer(op, "ldc", (int64_t)c->tensor.leading);
    op_add_integer(op, "ldd", (int64_t)d->tensor.leading);
    op_add_integer(op, "batches", (int64_t)d->tensor.batches);
}

void lt_describe_matmul(Op *op, const Call *call, const LtCall *lt) {
    Reader reader = {call_companion(call, GET_LAYOUT_ATTRIBUTE, "cublasLtMatrixLayoutGetAttribute"),
                     call_companion(call, GET_CALL_ATTRIBUTE, "cublasLtMatmulDescGetAttribute"),
                     lt->descriptor};
    int32_t mode;
    cudaDataType type;
    if (!reader.get_layout || !reader.get_matmul || !READ_MATMUL(&reader, POINTER_MODE, mode) ||
        !READ_MATMUL(&reader, SCALE_TYPE, type)) {
        op_mark_unchecked(op, unreadable);
        return;
    }
    Factors factors = factors_of(lt, mode, type);
    Matrix a = read_matrix(&reader, "A", lt->a.data, lt->a.layout);
    Matrix b = read_matrix(&reader, "B", lt->b.data, lt->b.layout);
    Matrix c = read_matrix(&reader, "C", lt->c.data, lt->c.layout);
    Matrix d = read_matrix(&reader, "D", lt->d.data, lt->d.layout);
    d.is_from_fp8 = is_fp8(a.type);
    if (!scalar_is_zero(factors.alpha)) {
        add_input(op, a);
        add_input(op, b);
    }
    if (!scalar_is_zero(factors.beta)) {
        add_input(op, c);
    }
    add_shape(op, &reader, &a, &b, &c, &d);
    add_factors(op, &reader, &factors, &d);
    add_outputs(op, &reader, &d);
    add_scales(op, &reader);
}

void lt_describe_transform(Op *op, const Call *call, const LtCall *lt) {
    Reader reader = {
        call_companion(call, GET_LAYOUT_ATTRIBUTE, "cublasLtMatrixLayoutGetAttribute")};
    __typeof__(cublasLtMatrixTransformDescGetAttribute) *get =
        call_companion(call, GET_CALL_ATTRIBUTE, "cublasLtMatrixTransformDescGetAttribute");
    int32_t mode, type;
    size_t bytes;
    if (!reader.get_layout || !get ||
        get(lt->descriptor, CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE, &mode, sizeof mode,
            &bytes) ||
        get(lt->descriptor, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, &type, sizeof type,
            &bytes)) {
        op_mark_unchecked(op, unreadable);
        return;
    }
    Factors factors = factors_of(lt, mode, type);
    Matrix c = read_matrix(&reader, "C", lt->d.data, lt->d.layout);
    if (!scalar_is_zero(factors.alpha)) {
        add_input(op, read_matrix(&reader, "A", lt->a.data, lt->a.layout));
    }
    if (!scalar_is_zero(factors.beta)) {
        add_input(op, read_matrix(&reader, "B", lt->b.data, lt->b.layout));
    }
    add_factor(op, &factors, factors.alpha, tensor_vector(NULL, 0, 0, c.rows));
    add_factor(op, &factors, factors.beta, tensor_vector(NULL, 0, 0, c.rows));
    if (c.is_known) {
        op_add_typed_output(op, c.type, c.tensor);
    } else {
        op_mark_unchecked(op, unknown_layout);
    }
}
