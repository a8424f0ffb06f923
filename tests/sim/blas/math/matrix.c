// Moves matrices to and from the device, touching their elements and never their padding.
#include "tests/sim/blas/math/matrix.h"

#include "tests/sim/common/support.h"

#include <math.h>
#include <stdlib.h>

Matrix matrix_column_major(const void *address, cudaDataType type, int64_t rows, int64_t columns,
                           int64_t leading) {
    return (Matrix){(uintptr_t)address, type,          .rows = rows,
                    .columns = columns, .row_step = 1, .column_step = leading};
}

Matrix matrix_vector(const void *address, cudaDataType type, int64_t count, int64_t increment) {
    Matrix vector = matrix_column_major(address, type, count, 1, 0);
    vector.row_step = increment;
    if (increment < 0) {
        vector.address += (1 - count) * increment * element_bytes(type);
    }
    return vector;
}

Matrix matrix_transposed(Matrix matrix) {
    Matrix transposed = matrix;
    transposed.rows = matrix.columns;
    transposed.columns = matrix.rows;
    transposed.row_step = matrix.column_step;
    transposed.column_step = matrix.row_step;
    return transposed;
}

Factor matrix_factor(const void *address, cudaDataType type, bool on_device) {
    if (on_device) {
        return (Factor){.on_device = matrix_vector(address, type, 1, 1)};
    }
    return (Factor){.value = element_decode(type, address)};
}

Dense dense_new(int64_t rows, int64_t columns) {
    return (Dense){rows, columns, sim_alloc(rows * columns * sizeof(Number))};
}

// A run of elements that adjoin on the device: a column, a row, or failing those one element.
typedef struct {
    uint64_t address;
    int64_t count;
    Number *first;
    int64_t step; // between them in the dense copy
} Run;

typedef void (*RunVisitor)(NativeDevice *device, const Matrix *matrix, Run run, char *buffer);

static void visit_runs(NativeDevice *device, const Matrix *matrix, int64_t batch,
                       const Dense *dense, RunVisitor visit) {
    if (!matrix->rows || !matrix->columns) {
        return;
    }
    size_t size = element_bytes(matrix->type);
    uint64_t base = matrix->address + batch * matrix->batch_step * size;
    if (matrix->indirect) {
        device->read(device, matrix->address + batch * sizeof base, &base, sizeof base,
                     sizeof base);
    }
    int64_t down = matrix->row_step == 1 ? matrix->rows : 1;
    int64_t across = down == 1 && matrix->column_step == 1 ? matrix->columns : 1;
    char *buffer = sim_alloc(down * across * size);
    for (int64_t column = 0; column < matrix->columns; column += across) {
        for (int64_t row = 0; row < matrix->rows && !device->failed; row += down) {
            Run run = {base + (row * matrix->row_step + column * matrix->column_step) * size,
                       down * across, dense_at(dense, row, column), across > 1 ? dense->rows : 1};
            visit(device, matrix, run, buffer);
        }
    }
    free(buffer);
}

static void load_run(NativeDevice *device, const Matrix *matrix, Run run, char *buffer) {
    size_t size = element_bytes(matrix->type);
    device->read(device, run.address, buffer, run.count * size, size);
    for (int64_t i = 0; i < run.count; i++) {
        Number value = element_decode(matrix->type, buffer + i * size);
        run.first[i * run.step] =
            (Number){value.real, matrix->conjugate ? -value.imaginary : value.imaginary};
    }
}

static void store_run(NativeDevice *device, const Matrix *matrix, Run run, char *buffer) {
    size_t size = element_bytes(matrix->type);
    for (int64_t i = 0; i < run.count; i++) {
        element_encode(matrix->type, run.first[i * run.step], buffer + i * size);
    }
    device->write(device, run.address, buffer, run.count * size, size);
}

Dense dense_load(NativeDevice *device, const Matrix *matrix, int64_t batch) {
    Dense dense = dense_new(matrix->rows, matrix->columns);
    visit_runs(device, matrix, batch, &dense, load_run);
    return dense;
}

void dense_store(NativeDevice *device, const Matrix *matrix, int64_t batch, Dense dense) {
    if (device->plant_nan && dense.rows && dense.columns && !element_is_integer(matrix->type)) {
        dense_at(&dense, dense.rows / 2, dense.columns / 2)->real = NAN;
        device->plant_nan = false;
    }
    visit_runs(device, matrix, batch, &dense, store_run);
    free(dense.values);
}

Dense dense_load_factor(NativeDevice *device, const Factor *factor, int64_t batch) {
    if (factor->on_device.address) {
        return dense_load(device, &factor->on_device, batch);
    }
    return (Dense){1, 1, sim_clone(&factor->value, sizeof factor->value)};
}

static bool is_zero(Number value) {
    return value.real == 0 && value.imaginary == 0;
}

bool dense_is_zero(const Dense *dense) {
    for (int64_t i = 0; i < dense->rows * dense->columns; i++) {
        if (!is_zero(dense->values[i])) {
            return false;
        }
    }
    return true;
}

void dense_add_scaled(Dense *sum, const Dense *source, const Dense *factors, bool is_complex) {
    for (int64_t column = 0; column < sum->columns; column++) {
        for (int64_t row = 0; row < sum->rows; row++) {
            Number factor = factors->values[factors->rows == 1 ? 0 : row];
            Number term = is_zero(factor) ? factor : *dense_at(source, row, column);
            Number *total = dense_at(sum, row, column);
            total->real += factor.real * term.real;
            if (is_complex) { // for real types this would turn an Inf into a NaN
                total->real -= factor.imaginary * term.imaginary;
                total->imaginary += factor.real * term.imaginary + factor.imaginary * term.real;
            }
        }
    }
}
