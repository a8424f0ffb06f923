// The layouts that BLAS operands have in memory.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_STORAGE_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_STORAGE_H

#include "inject/hooks/libraries/blas/call.h"

// The part of an array that a routine uses. It is empty if the routine has no such array.
typedef struct {
    Tensor tensor;
    cudaDataType type;
} Part;

Part part_scalar(const BlasCall *call, const BlasArray *array);
Part part_vector(const BlasCall *call, const BlasArray *array, int64_t length);
Part part_matrix(const BlasCall *call, const BlasArray *array, int64_t rows, int64_t columns);

// A matrix that has this shape once the operation is applied to it.
Part part_operated(const BlasCall *call, const BlasArray *array, int64_t operation, int64_t rows,
                   int64_t columns);

// A general matrix in band storage, by m, n, kl and ku.
Part part_band(const BlasCall *call, const BlasArray *array);

// The triangle that uplo and diag choose: in full storage, in band storage by n and k, and packed.
Part part_triangle(const BlasCall *call, const BlasArray *array, int64_t order);
Part part_banded_triangle(const BlasCall *call, const BlasArray *array);
Part part_packed_triangle(const BlasCall *call, const BlasArray *array);

#endif
