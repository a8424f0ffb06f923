// Converts between doubles and the element types of cuBLAS.
#ifndef FIRSTNAN_SIM_BLAS_MATH_ELEMENT_H
#define FIRSTNAN_SIM_BLAS_MATH_ELEMENT_H

#include <library_types.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double real, imaginary;
} Number;

// 0 for a type that is not simulated.
size_t element_bytes(cudaDataType type);
bool element_is_complex(cudaDataType type);
bool element_is_integer(cudaDataType type);
bool element_is_fp8(cudaDataType type);

Number element_decode(cudaDataType type, const void *bytes);
// Rounds to nearest even. FP8 and int8 saturate, as they do in cuBLASLt.
void element_encode(cudaDataType type, Number value, void *bytes);

#endif
