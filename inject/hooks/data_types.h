// Adds a library's operands to an op, by the cudaDataType that the libraries share.
#ifndef FIRSTNAN_INJECT_HOOKS_DATA_TYPES_H
#define FIRSTNAN_INJECT_HOOKS_DATA_TYPES_H

#include <library_types.h>

#include "inject/op.h"

// Each sets the tensor's format. Integer operands are left out, and an output of a type that
// firstnan does not know makes the op unchecked.
void op_add_typed_input(Op *op, cudaDataType type, Tensor tensor);
void op_add_typed_output(Op *op, cudaDataType type, Tensor tensor);

bool data_type_is_integer(cudaDataType type);

// For a scalar in host memory, such as beta. False for any type but a float.
bool scalar_is_zero(cudaDataType type, const void *scalar);

#endif
