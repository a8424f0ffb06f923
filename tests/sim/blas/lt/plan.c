// The rules of the cuBLAS manual for cublasLtMatmul on an sm_90.
#include "tests/sim/blas/lt/plan.h"

#include "tests/sim/blas/status.h"
#include "tests/sim/common/support.h"

enum {
    FP8_ALIGNMENT = 16,
    MASK_ALIGNMENT = 128,
    GELU_ALIGNMENT = 8,
    USES_BIAS = EPILOGUE_BIAS | EPILOGUE_BIAS_GRADIENT | EPILOGUE_SUM_A | EPILOGUE_SUM_B
};

static cublasStatus_t supported_if(bool supported) {
    return supported ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

static cublasStatus_t plan_matrix(const Layout *layout, cublasOperation_t operation,
                                  int64_t batches, Matrix *matrix) {
    if (layout->order > CUBLASLT_ORDER_ROW || layout->plane_offset) {
        return status_unsupported("a tiled or planar matrix layout");
    }
    bool by_row = layout->order == CUBLASLT_ORDER_ROW;
    Matrix stored = by_row
                        ? matrix_transposed(matrix_column_major(NULL, layout->type, layout->columns,
                                                                layout->rows, layout->leading))
                        : matrix_column_major(NULL, layout->type, layout->rows, layout->columns,
                                              layout->leading);
    stored.batch_step = layout->batch_stride;
    stored.indirect = layout->batch_mode != BATCH_STRIDED;
    *matrix = gemm_operand(stored, operation);
    return status_require(operation <= CUBLAS_OP_C && layout->rows >= 0 && layout->columns >= 0 &&
                          layout->leading >= (by_row ? layout->columns : layout->rows) &&
                          layout->batches == batches);
}

static bool is_16_bit(cudaDataType type) {
    return type == CUDA_R_16F || type == CUDA_R_16BF;
}

static bool fp8_is_supported(const Operation *operation, const Gemm *gemm) {
    bool inputs = element_is_fp8(gemm->b.type) &&
                  (gemm->a.type == CUDA_R_8F_E4M3 || gemm->b.type == CUDA_R_8F_E4M3);
    bool outputs = element_is_fp8(gemm->d.type)
                       ? is_16_bit(gemm->c.type)
                       : gemm->c.type == gemm->d.type &&
                             (is_16_bit(gemm->d.type) || gemm->d.type == CUDA_R_32F);
    // Both operands must run along k in memory: the manual's "TN" form.
    bool along_k = gemm->a.column_step == 1 && gemm->b.row_step == 1 &&
                   (gemm->a.row_step | gemm->b.column_step) % FP8_ALIGNMENT == 0;
    return inputs && outputs && along_k && operation->compute == CUBLAS_COMPUTE_32F &&
           operation->scale_type == CUDA_R_32F;
}

static cublasStatus_t check_types(const Operation *operation, const Gemm *gemm) {
    if (element_is_fp8(gemm->a.type)) {
        return supported_if(fp8_is_supported(operation, gemm));
    }
    TRY(status_require(!operation->a_scale && !operation->b_scale && !operation->c_scale &&
                       !operation->d_scale && !operation->d_amax));
    TRY(supported_if(gemm->c.type == gemm->d.type));
    // An int8 result is the int32 one, scaled by floats.
    bool to_int8 = gemm->d.type == CUDA_R_8I;
    cudaDataType scale_type = CUDA_R_32F;
    TRY(supported_if(gemm_supports(operation->compute, gemm->a.type, gemm->b.type,
                                   to_int8 ? CUDA_R_32I : gemm->d.type, &scale_type)));
    return supported_if(operation->scale_type == (to_int8 ? CUDA_R_32F : scale_type));
}

static bool is_epilogue(cublasLtEpilogue_t epilogue) {
    unsigned activation = epilogue & ~(EPILOGUE_BIAS | EPILOGUE_AUX);
    unsigned gradient = epilogue & ~EPILOGUE_BIAS_GRADIENT;
    return epilogue == CUBLASLT_EPILOGUE_DEFAULT || epilogue == CUBLASLT_EPILOGUE_BIAS ||
           epilogue == CUBLASLT_EPILOGUE_BGRADA || epilogue == CUBLASLT_EPILOGUE_BGRADB ||
           activation == CUBLASLT_EPILOGUE_RELU || activation == CUBLASLT_EPILOGUE_GELU ||
           gradient == CUBLASLT_EPILOGUE_DRELU || gradient == CUBLASLT_EPILOGUE_DGELU;
}

static cudaDataType default_bias_type(const Gemm *gemm) {
    if (element_is_fp8(gemm->a.type)) {
        return gemm->c.type == CUDA_R_16F ? CUDA_R_16F : CUDA_R_16BF;
    }
    return gemm->d.type == CUDA_R_8I ? CUDA_R_32F : gemm->d.type;
}

static cublasStatus_t plan_bias(const Operation *operation, Matmul *matmul) {
    const Gemm *gemm = &matmul->gemm;
    cudaDataType type =
        operation->bias_type < 0 ? default_bias_type(gemm) : (cudaDataType)operation->bias_type;
    int64_t length = matmul->epilogue & EPILOGUE_SUM_B ? gemm->d.columns : gemm->d.rows;
    matmul->bias = matrix_vector(operation->bias, type, length, 1);
    matmul->bias.batch_step = operation->bias_stride;
    return status_require(element_bytes(type));
}

static cublasStatus_t plan_aux(const Operation *operation, Matmul *matmul) {
    const Matrix *d = &matmul->gemm.d;
    bool is_mask = matmul->epilogue & (EPILOGUE_RELU | EPILOGUE_RELU_GRADIENT);
    cudaDataType type = operation->aux_type < 0 ? d->type : (cudaDataType)operation->aux_type;
    int64_t per_element = is_mask ? 8 : 1;
    matmul->aux = matrix_column_major(operation->aux, is_mask ? CUDA_R_8I : type,
                                      (d->rows + per_element - 1) / per_element, d->columns,
                                      operation->aux_leading / per_element);
    matmul->aux.batch_step = operation->aux_stride / per_element;
    int64_t alignment = is_mask ? MASK_ALIGNMENT : GELU_ALIGNMENT;
    return status_require(element_bytes(matmul->aux.type) && operation->aux_leading >= d->rows &&
                          (operation->aux_leading | operation->aux_stride) % alignment == 0);
}

static cublasStatus_t plan_epilogue(const Operation *operation, const Layout *d, Matmul *matmul) {
    TRY(status_require(is_epilogue(operation->epilogue)));
    if (operation->epilogue != CUBLASLT_EPILOGUE_DEFAULT) {
        TRY(supported_if(d->order == CUBLASLT_ORDER_COL && d->batch_mode == BATCH_STRIDED &&
                         !element_is_complex(d->type)));
    }
    if (matmul->epilogue & USES_BIAS) {
        TRY(plan_bias(operation, matmul));
    }
    return matmul->epilogue & EPILOGUE_AUX ? plan_aux(operation, matmul) : CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check_features(const Operation *operation) {
    for (size_t i = 0; i < COUNT_OF(operation->scale_modes); i++) {
        if (operation->scale_modes[i]) {
            return status_unsupported("block or vector scaling");
        }
    }
    TRY(status_require(operation->pointer_mode <=
                       CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST));
    return supported_if(operation->transc == CUBLAS_OP_N &&
                        operation->fill_mode == CUBLAS_FILL_MODE_FULL);
}

// Either all four are grouped, or none is.
static cublasStatus_t plan_groups(const Operation *operation, const Layout *const layouts[4],
                                  Matmul *matmul) {
    const cublasOperation_t operations[] = {operation->transa, operation->transb, CUBLAS_OP_N,
                                            CUBLAS_OP_N};
    bool is_grouped = layouts[0]->batch_mode == BATCH_GROUPED;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const Layout *layout = layouts[i];
        TRY(status_require(is_grouped ? layout->batch_mode == BATCH_GROUPED && layout->groups
                                      : layout->batch_mode < BATCH_GROUPED));
        if (is_grouped) {
            TRY(supported_if(layout->order == CUBLASLT_ORDER_COL));
            matmul->groups[i] = *layout->groups;
            matmul->groups[i].operation = operations[i];
        }
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t plan_matmul(const Operation *operation, const Layout *a, const Layout *b,
                           const Layout *c, const Layout *d, Matmul *matmul) {
    if (!operation || !a || !b || !c || !d || d->batches < 1) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    *matmul = (Matmul){.gemm = {.scale_type = operation->scale_type, .batches = d->batches},
                       .epilogue = operation->epilogue,
                       .a_scale = operation->a_scale,
                       .b_scale = operation->b_scale,
                       .c_scale = operation->c_scale,
                       .d_scale = operation->d_scale,
                       .aux_scale = operation->aux_scale,
                       .d_amax = operation->d_amax,
                       .aux_amax = operation->aux_amax};
    Gemm *gemm = &matmul->gemm;
    TRY(check_features(operation));
    TRY(plan_groups(operation, (const Layout *[]){a, b, c, d}, matmul));
    TRY(plan_matrix(a, operation->transa, d->batches, &gemm->a));
    TRY(plan_matrix(b, operation->transb, d->batches, &gemm->b));
    TRY(plan_matrix(c, CUBLAS_OP_N, d->batches, &gemm->c));
    TRY(plan_matrix(d, CUBLAS_OP_N, d->batches, &gemm->d));
    TRY(status_require(gemm->a.rows == d->rows && gemm->b.columns == d->columns &&
                       gemm->a.columns == gemm->b.rows && c->rows == d->rows &&
                       c->columns == d->columns));
    TRY(check_types(operation, gemm));
    return plan_epilogue(operation, d, matmul);
}
