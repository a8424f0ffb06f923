// Padded matrices of small integers, which every type holds and multiplies exactly. They are
// encoded here from the formats' definitions, with none of the simulator's code.
#ifndef FIRSTNAN_TESTS_UNIT_SIMULATOR_TENSOR_H
#define FIRSTNAN_TESTS_UNIT_SIMULATOR_TENSOR_H

#include "tests/unit/simulator/fixture.h"

#include <cublas_v2.h>

typedef double _Complex Value;

// A batch of column-major matrices. All that is not an element is 0xff, a NaN in every format.
typedef struct {
    cudaDataType type;
    int rows, columns, leading, stride, batches;
    Value *values;  // laid out as on the device
    void *device;   // allocated up to the last element, and no further
    void *pointers; // to each matrix, on the device
} Tensor;

// With `leading` 0, the padding is random.
Tensor tensor_random(cudaDataType type, int rows, int columns, int batches, int leading);
// Stored so that it has these dimensions once the operation is applied.
Tensor tensor_operand(cudaDataType type, cublasOperation_t operation, int rows, int columns,
                      int batches);
Value *tensor_at(const Tensor *tensor, int batch, int row, int column);

// Fills it with NaN on the device alone.
void tensor_poison(const Tensor *tensor);
void tensor_encode(cudaDataType type, Value value, void *bytes);

// Does to `c->values` what a GEMM should do to the device's copy.
void tensor_multiply(Value alpha, const Tensor *a, cublasOperation_t transa, const Tensor *b,
                     cublasOperation_t transb, Value beta, const Tensor *c);

// The device must hold the same values, and its padding must be untouched.
void assert_tensor_matches(const Tensor *tensor, const char *what);

#endif
