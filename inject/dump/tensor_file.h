// Copies one tensor from the device into a .npy file.
#ifndef FIRSTNAN_INJECT_DUMP_TENSOR_FILE_H
#define FIRSTNAN_INJECT_DUMP_TENSOR_FILE_H

#include "inject/program/op.h"
#include "kernels/range.h"

// These functions return NULL, or the reason why they failed.

// Waits for the stream, whose context is current. Padding is left out, and what lies outside a
// band becomes 0. A failure leaves no file.
const char *tensor_file_save(const char *path, const Tensor *tensor, CUstream stream,
                             RangeTally *range);

// Cuts a vector's file down to the rows that `vector` has now.
const char *tensor_file_shorten(const char *path, const Tensor *vector);

#endif
