// NumPy's .npy format, version 1.0. A matrix has the shape (rows, columns) and a batch of them
// (rows, columns, batches), in Fortran order, so that elements keep the order that they had.
#ifndef FIRSTNAN_INJECT_DUMP_NPY_H
#define FIRSTNAN_INJECT_DUMP_NPY_H

#include <stdio.h>

#include "inject/program/op.h"

// Its length is fixed, so it can be written again with another shape.
void npy_write_header(FILE *file, const Tensor *tensor);

// bf16 and FP8, which NumPy lacks, become the f32 of the same value.
void npy_write_scalars(FILE *file, const Tensor *tensor, const char *bytes, size_t size);
void npy_write_zeros(FILE *file, const Tensor *tensor, uint64_t elements);

// Of a whole file.
uint64_t npy_bytes(const Tensor *tensor);

#endif
