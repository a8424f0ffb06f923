// Adds a library's operands and scalars to an op, by the cudaDataType that the libraries share.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_DATA_TYPES_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_DATA_TYPES_H

#include <library_types.h>

#include "inject/program/op.h"

#define UNKNOWN_DATA_TYPE ((cudaDataType)-1)
#define UNKNOWN_MODE "it is called in a mode that firstnan does not know"

// Each sets the tensor's format. Integer operands are left out, and an output of a type that
// firstnan does not know makes the op unchecked.
void op_add_typed_input(Op *op, cudaDataType type, Tensor tensor);
void op_add_typed_output(Op *op, cudaDataType type, Tensor tensor);

bool data_type_is_integer(cudaDataType type);

// Returns 0 for any type but a float.
size_t data_type_bytes(cudaDataType type);

// A factor such as alpha, which a library may take from either memory.
typedef struct {
    const char *name;
    const void *address;
    cudaDataType type;
    bool on_host;
} Scalar;

// Room for a complex double.
typedef struct {
    uint64_t words[2];
} ScalarBytes;

// Returns zeros for a scalar on the device, and for any type but a float.
ScalarBytes scalar_bytes_of(Scalar scalar);

// Returns false for a scalar on the device, which the host cannot read, and for any type but a
// float.
bool scalar_is_zero(Scalar scalar);

// A scalar on the host is added as evidence, and one on the device as an input.
void op_add_scalar(Op *op, Scalar scalar);

#endif
