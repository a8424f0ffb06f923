// Matrices in device memory, and the dense copies of them that native kernels compute on.
#ifndef FIRSTNAN_SIM_BLAS_MATH_MATRIX_H
#define FIRSTNAN_SIM_BLAS_MATH_MATRIX_H

#include "tests/sim/blas/math/element.h"
#include "tests/sim/common/native.h"

// Steps are in elements.
typedef struct {
    uint64_t address;
    cudaDataType type;
    bool conjugate;
    bool indirect; // the address is that of an array of pointers, one for each matrix of the batch
    int64_t rows, columns;
    int64_t row_step, column_step, batch_step;
} Matrix;

// A scale factor: a value, or else a column on the device with one entry or one for each row.
typedef struct {
    Number value;
    Matrix on_device;
} Factor;

// Column-major and unpadded.
typedef struct {
    int64_t rows, columns;
    Number *values;
} Dense;

Matrix matrix_column_major(const void *address, cudaDataType type, int64_t rows, int64_t columns,
                           int64_t leading);
// A column with BLAS's increment, which runs from the far end when it is negative.
Matrix matrix_vector(const void *address, cudaDataType type, int64_t count, int64_t increment);
Matrix matrix_transposed(Matrix matrix);
Factor matrix_factor(const void *address, cudaDataType type, bool on_device);

Dense dense_new(int64_t rows, int64_t columns);
Dense dense_load(NativeDevice *device, const Matrix *matrix, int64_t batch);
Dense dense_load_factor(NativeDevice *device, const Factor *factor, int64_t batch);
bool dense_is_zero(const Dense *dense);
// Adds the source to `sum`, each row times its factor. A zero factor leaves the source unread.
void dense_add_scaled(Dense *sum, const Dense *source, const Dense *factors, bool is_complex);

// Stores the matrix and frees it. A NaN that is to be planted goes in its middle.
void dense_store(NativeDevice *device, const Matrix *matrix, int64_t batch, Dense dense);

static inline Number *dense_at(const Dense *dense, int64_t row, int64_t column) {
    return &dense->values[column * dense->rows + row];
}

#endif
