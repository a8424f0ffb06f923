#include "inject/hooks/libraries/blas/lt_operands.h"

#include "inject/hooks/libraries/blas/names.h"

static const char UNREADABLE[] = "cuBLASLt's descriptors could not be read";

// Returns why a matrix cannot be checked as an output, or NULL. The tiled orders are only for
// integers.
static const char *doubt_about(const LtMatrix *matrix) {
    bool is_plain = matrix->order == CUBLASLT_ORDER_COL || matrix->order == CUBLASLT_ORDER_ROW;
    if (!matrix->is_read) {
        return UNREADABLE;
    }
    if (matrix->batch_mode == LT_BATCH_GROUPED) {
        return "it is grouped, so the shapes of its outputs are on the device";
    }
    bool is_known = matrix->batch_mode <= LT_BATCH_POINTER_ARRAY && matrix->batches >= 0 &&
                    (is_plain || data_type_is_integer(matrix->type)) && matrix->plane_offset == 0;
    return is_known ? NULL : "its output has a layout that firstnan does not know";
}

static bool is_indirect(const LtMatrix *matrix) {
    return matrix->batch_mode == LT_BATCH_POINTER_ARRAY;
}

// Marks the op unchecked if it cannot be described.
static bool can_describe(Op *op, const LtFacts *facts) {
    bool is_known =
        (uint32_t)facts->pointer_mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST;
    if (!facts->is_read || !is_known) {
        op_mark_unchecked(op, facts->is_read ? UNKNOWN_MODE : UNREADABLE);
    }
    return !op->unchecked;
}

static uint64_t batches_of(const LtMatrix *matrix) {
    return matrix->batches > 0 ? matrix->batches : 0;
}

static Tensor tensor_of(const char *name, const LtMatrix *matrix) {
    bool is_by_rows = matrix->order == CUBLASLT_ORDER_ROW;
    return (Tensor){.name = name,
                    .address = matrix->address,
                    .rows = is_by_rows ? matrix->columns : matrix->rows,
                    .columns = is_by_rows ? matrix->rows : matrix->columns,
                    .leading = matrix->leading,
                    .batches = batches_of(matrix),
                    .batch_stride = matrix->batch_stride,
                    .indirect = is_indirect(matrix)};
}

static Scalar scalar_of(const char *name, const LtFactor *factor, const LtFacts *facts) {
    bool is_copied = factor->on_host && factor->address;
    return (Scalar){name, is_copied ? &factor->value : factor->address, facts->factor_type,
                    factor->on_host};
}

// An operand that is multiplied by zero is not read.
static void add_input(Op *op, Scalar factor, const char *name, const LtMatrix *matrix) {
    if (scalar_is_zero(factor)) {
        return;
    }
    if (doubt_about(matrix)) {
        op->has_unseen_inputs |= matrix->address != 0;
        return;
    }
    Tensor tensor = tensor_of(name, matrix);
    if (!tensor.indirect && tensor.batch_stride == 0) {
        tensor.batches = tensor.batches > 0; // they all share one matrix
    }
    op_add_typed_input(op, matrix->type, tensor);
}

static bool is_fp8(cudaDataType type) {
    return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}

// The type of the bias or the auxiliary matrix is D's unless it is set. From FP8 to FP8 or f32 the
// default depends on more than that, and firstnan does not guess.
static void add_extra(Op *op, const LtFacts *facts, const LtExtra *extra, Tensor tensor,
                      bool is_output) {
    const LtMatrix *d = &facts->d;
    bool is_set = extra->type != LT_TYPE_NOT_SET;
    bool is_unusual = is_fp8(d->type) || (is_fp8(facts->a.type) && d->type == CUDA_R_32F);
    tensor.address = extra->address;
    tensor.batch_stride = extra->batch_stride;
    tensor.batches = extra->batch_stride ? batches_of(d) : 1;
    if (extra->is_read && !is_indirect(d) && (is_set || !is_unusual)) {
        cudaDataType type = is_set ? (cudaDataType)extra->type : d->type;
        (is_output ? op_add_typed_output : op_add_typed_input)(op, type, tensor);
    } else if (is_output) {
        op_mark_unchecked(op, "the layout of its epilogue's output is unknown");
    } else {
        op->has_unseen_inputs = true;
    }
}

static void add_outputs(Op *op, const LtFacts *facts) {
    const LtMatrix *d = &facts->d;
    uint32_t epilogue = facts->epilogue;
    bool is_known = blas_epilogue_is_known(epilogue) && facts->fill_mode == CUBLAS_FILL_MODE_FULL;
    const char *doubt = is_known ? doubt_about(d) : UNKNOWN_MODE;
    if (doubt) {
        op_mark_unchecked(op, doubt);
        return;
    }
    op_add_text(op, "epilogue", blas_epilogue_name(epilogue));
    op_add_typed_output(op, d->type, tensor_of("D", d));
    if (facts->bias.is_used) {
        uint64_t length = epilogue & CUBLASLT_EPILOGUE_BGRADB ? d->columns : d->rows;
        add_extra(op, facts, &facts->bias, tensor_vector("bias", 0, 0, length),
                  epilogue & EPILOGUES_THAT_WRITE_BIAS);
    }
    if (facts->aux.is_used) {
        Tensor aux = {
            .name = "aux", .rows = d->rows, .columns = d->columns, .leading = facts->aux.leading};
        add_extra(op, facts, &facts->aux, aux, epilogue & CUBLASLT_EPILOGUE_GELU);
    }
    op_add_output(op, tensor_vector("amax", FORMAT_F32, facts->amax, 1));
    op_add_output(op, tensor_vector("aux_amax", FORMAT_F32, facts->aux_amax, 1));
    if (facts->block_scales) {
        op_mark_unchecked(op, "it writes block scales, whose formats firstnan does not know");
    }
}

static void add_scales(Op *op, const LtFacts *facts) {
    static const char *const names[LT_SCALES] = {"A_scale", "B_scale", "C_scale", "D_scale"};
    for (int i = 0; i < LT_SCALES; i++) {
        if (facts->scale_tables >> i & 1) {
            op->has_unseen_inputs = true;
        } else {
            op_add_input(op, tensor_vector(names[i], FORMAT_F32, facts->scales[i], 1));
        }
    }
}

// In the vector modes, a factor on the device has an entry for each row of the result.
static void add_factor(Op *op, const LtFacts *facts, Scalar factor, int64_t batch_stride) {
    if (!factor.on_host && facts->has_factor_per_batch) {
        op->has_unseen_inputs = true;
        return;
    }
    if (factor.on_host || facts->pointer_mode == CUBLASLT_POINTER_MODE_DEVICE) {
        op_add_scalar(op, factor);
        return;
    }
    Tensor vector = tensor_vector(factor.name, 0, (uintptr_t)factor.address, facts->d.rows);
    vector.batch_stride = batch_stride;
    vector.batches = batch_stride ? batches_of(&facts->d) : 1;
    op_add_typed_input(op, factor.type, vector);
}

static void add_shape(Op *op, const LtFacts *facts) {
    const LtMatrix *a = &facts->a, *d = &facts->d;
    op_add_text(op, "compute_type", blas_compute_name(facts->compute_type));
    op_add_text(op, "transa", blas_operation_name(facts->transa));
    op_add_text(op, "transb", blas_operation_name(facts->transb));
    op_add_integer(op, "m", (int64_t)d->rows);
    op_add_integer(op, "n", (int64_t)d->columns);
    op_add_integer(op, "k", (int64_t)(facts->transa == CUBLAS_OP_N ? a->columns : a->rows));
    op_add_integer(op, "lda", (int64_t)a->leading);
    op_add_integer(op, "ldb", (int64_t)facts->b.leading);
    op_add_integer(op, "ldc", (int64_t)facts->c.leading);
    op_add_integer(op, "ldd", (int64_t)d->leading);
    op_add_integer(op, "batches", (int64_t)batches_of(d));
}

void lt_describe_matmul(Op *op, const LtFacts *facts) {
    if (!can_describe(op, facts)) {
        return;
    }
    Scalar alpha = scalar_of("alpha", &facts->alpha, facts);
    Scalar beta = scalar_of("beta", &facts->beta, facts);
    add_input(op, alpha, "A", &facts->a);
    add_input(op, alpha, "B", &facts->b);
    add_input(op, beta, "C", &facts->c);
    if (facts->has_shape) {
        add_shape(op, facts);
    }
    add_factor(op, facts, alpha, facts->alpha_batch_stride);
    add_factor(op, facts, beta, 0);
    add_outputs(op, facts);
    add_scales(op, facts);
}

void lt_describe_transform(Op *op, const LtFacts *facts) {
    if (!can_describe(op, facts)) {
        return;
    }
    Scalar alpha = scalar_of("alpha", &facts->alpha, facts);
    Scalar beta = scalar_of("beta", &facts->beta, facts);
    add_input(op, alpha, "A", &facts->a);
    add_input(op, beta, "B", &facts->b);
    add_factor(op, facts, alpha, 0);
    add_factor(op, facts, beta, 0);
    const char *doubt = doubt_about(&facts->d);
    if (doubt) {
        op_mark_unchecked(op, doubt);
    } else {
        op_add_typed_output(op, facts->d.type, tensor_of("C", &facts->d));
    }
}
