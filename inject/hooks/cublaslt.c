// cublasLtMatmul: D = epilogue(alpha op(A) op(B) + beta C). Its operands are read back from the
// library's own descriptors.
#include <cublasLt.h>

#include "inject/hooks/data_types.h"
#include "inject/hooks/hook.h"

enum {
    GET_LAYOUT_ATTRIBUTE,
    GET_MATMUL_ATTRIBUTE
};

// Newer than CUDA 12.4's header.
enum {
    LAYOUT_BATCH_MODE = 8,
    BATCH_MODE_POINTER_ARRAY = 1
};

// Each epilogue is a combination of these.
enum {
    EPILOGUE_AUX = CUBLASLT_EPILOGUE_GELU_AUX & ~CUBLASLT_EPILOGUE_GELU,
    EPILOGUE_DGELU = CUBLASLT_EPILOGUE_DGELU & ~EPILOGUE_AUX,
    EPILOGUE_BGRAD = CUBLASLT_EPILOGUE_DGELU_BGRAD & ~CUBLASLT_EPILOGUE_DGELU
};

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

typedef struct {
    __typeof__(cublasLtMatrixLayoutGetAttribute) *get_layout;
    __typeof__(cublasLtMatmulDescGetAttribute) *get_matmul;
    cublasLtMatmulDesc_t matmul;
} Reader;

// An attribute that cannot be read leaves the variable as it was.
#define READ_LAYOUT(reader, layout, attribute, variable)                                           \
    ((reader)->get_layout(layout, attribute, &(variable), sizeof(variable), &(size_t){0}) == 0)
#define READ_MATMUL(reader, attribute, variable)                                                   \
    ((reader)->get_matmul((reader)->matmul, CUBLASLT_MATMUL_DESC_##attribute, &(variable),         \
                          sizeof(variable), &(size_t){0}) == 0)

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
    if (matrix.is_known) {
        op_add_typed_input(op, matrix.type, matrix.tensor);
    }
}

static bool may_read_c(const Reader *reader, const void *beta) {
    int32_t mode;
    cudaDataType type;
    if (!READ_MATMUL(reader, POINTER_MODE, mode) || !READ_MATMUL(reader, SCALE_TYPE, type)) {
        return true;
    }
    bool on_host = mode == CUBLASLT_POINTER_MODE_HOST ||
                   mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
    return mode != CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO &&
           !(on_host && scalar_is_zero(type, beta));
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

static void add_outputs(Op *op, const Reader *reader, const Matrix *d) {
    uint32_t epilogue;
    int32_t fill;
    if (!d->is_known || !READ_MATMUL(reader, EPILOGUE, epilogue) ||
        (READ_MATMUL(reader, FILL_MODE, fill) && fill != CUBLAS_FILL_MODE_FULL)) {
        op_mark_unchecked(op, "its output has a layout that firstnan does not know");
        return;
    }
    op_add_typed_output(op, d->type, d->tensor);
    add_bias(op, reader, d, epilogue);
    add_auxiliary(op, reader, d, epilogue);
    uint64_t amax;
    if (READ_MATMUL(reader, AMAX_D_POINTER, amax)) {
        op_add_output(op, tensor_vector("amax", FORMAT_F32, amax, 1));
    }
}

typedef struct {
    const void *data;
    cublasLtMatrixLayout_t layout;
} LtOperand;

static void queued(const Call *call, cublasLtMatmulDesc_t matmul, LtOperand a, LtOperand b,
                   const void *beta, LtOperand c, LtOperand d, cudaStream_t stream) {
    Reader reader = {call_companion(call, GET_LAYOUT_ATTRIBUTE, "cublasLtMatrixLayoutGetAttribute"),
                     call_companion(call, GET_MATMUL_ATTRIBUTE, "cublasLtMatmulDescGetAttribute"),
                     matmul};
    Op op;
    op_init(&op, call->hook->name, METHOD_SCAN);
    if (reader.get_layout && reader.get_matmul) {
        Matrix first = read_matrix(&reader, "A", a.data, a.layout);
        add_input(&op, first);
        add_input(&op, read_matrix(&reader, "B", b.data, b.layout));
        if (may_read_c(&reader, beta)) {
            add_input(&op, read_matrix(&reader, "C", c.data, c.layout));
        }
        Matrix output = read_matrix(&reader, "D", d.data, d.layout);
        output.is_from_fp8 = is_fp8(first.type);
        add_outputs(&op, &reader, &output);
    } else {
        op_mark_unchecked(&op, "cuBLASLt's descriptors could not be read");
    }
    observe_op(&op, call_stream(call, stream));
}

HOOK(cublaslt_library, cublasStatus_t, hook_cublasLtMatmul, "cublasLtMatmul", "cublasLtMatmul", 0,
     false,
     (cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul, const void *alpha, const void *A,
      cublasLtMatrixLayout_t a, const void *B, cublasLtMatrixLayout_t b, const void *beta,
      const void *C, cublasLtMatrixLayout_t c, void *D, cublasLtMatrixLayout_t d,
      const cublasLtMatmulAlgo_t *algorithm, void *workspace, size_t workspace_bytes,
      cudaStream_t stream),
     (handle, matmul, alpha, A, a, B, b, beta, C, c, D, d, algorithm, workspace, workspace_bytes,
      stream),
     QUEUEING(stream),
     OUTERMOST(queued(&call, matmul, (LtOperand){A, a}, (LtOperand){B, b}, beta, (LtOperand){C, c},
                      (LtOperand){D, d}, stream)));
