#include "inject/hooks/libraries/blas/storage.h"

#include <stdlib.h>
#include <sys/param.h>

Part part_matrix(const BlasCall *call, const BlasArray *array, int64_t rows, int64_t columns) {
    bool is_shared = !array->is_indirect && array->stride == 0; // by all batches
    return (Part){{.name = array->name,
                   .address = (uintptr_t)array->data,
                   .rows = MAX(rows, 0),
                   .columns = MAX(columns, 0),
                   .leading = array->step,
                   .batches = is_shared ? call->batches > 0 : MAX(call->batches, 0),
                   .batch_stride = array->stride,
                   .indirect = array->is_indirect},
                  array->type};
}

Part part_operated(const BlasCall *call, const BlasArray *array, int64_t operation, int64_t rows,
                   int64_t columns) {
    bool is_transposed = operation == CUBLAS_OP_T || operation == CUBLAS_OP_C;
    return is_transposed ? part_matrix(call, array, columns, rows)
                         : part_matrix(call, array, rows, columns);
}

static Part contiguous(const BlasCall *call, const BlasArray *array, int64_t length) {
    Part part = part_matrix(call, array, length, 1);
    part.tensor.leading = part.tensor.rows;
    return part;
}

Part part_scalar(const BlasCall *call, const BlasArray *array) {
    return contiguous(call, array, 1);
}

// A negative increment runs through the same memory from its far end.
Part part_vector(const BlasCall *call, const BlasArray *array, int64_t length) {
    int64_t step = llabs(array->step);
    if (step <= 1) {
        return contiguous(call, array, step == 0 ? MIN(length, 1) : length);
    }
    Part part = part_matrix(call, array, 1, length);
    part.tensor.leading = step;
    return part;
}

static Part clipped(Part part, int64_t below, int64_t above) {
    part.tensor.is_banded = true;
    part.tensor.below = below;
    part.tensor.above = above;
    return part;
}

// Each column is stored one row higher than the last, so the band is part of an ordinary matrix
// whose leading dimension is one less.
static Part stored_band(const BlasCall *call, const BlasArray *array, int64_t rows, int64_t columns,
                        int64_t below, int64_t above) {
    Part part = part_matrix(call, array, MIN(rows, columns + below), MIN(columns, rows + above));
    part.tensor.address += above * data_type_bytes(array->type);
    part.tensor.leading--;
    return clipped(part, below, above);
}

Part part_band(const BlasCall *call, const BlasArray *array) {
    return stored_band(call, array, call->m, call->n, call->kl, call->ku);
}

// A unit diagonal is implied, and not stored.
static Part one_side(const BlasCall *call, Part part, int64_t width) {
    int64_t other_side = call->diag == CUBLAS_DIAG_UNIT ? -1 : 0;
    if (call->uplo == CUBLAS_FILL_MODE_LOWER) {
        return clipped(part, width, other_side);
    }
    return call->uplo == CUBLAS_FILL_MODE_UPPER ? clipped(part, other_side, width) : part;
}

Part part_triangle(const BlasCall *call, const BlasArray *array, int64_t order) {
    return one_side(call, part_matrix(call, array, order, order), order);
}

Part part_banded_triangle(const BlasCall *call, const BlasArray *array) {
    int64_t above = call->uplo == CUBLAS_FILL_MODE_UPPER ? call->k : 0;
    Part band = stored_band(call, array, call->n, call->n, call->k - above, above);
    return one_side(call, band, call->k);
}

Part part_packed_triangle(const BlasCall *call, const BlasArray *array) {
    return contiguous(call, array, call->n * (call->n + 1) / 2);
}
