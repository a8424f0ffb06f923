// Works out where a launch may have written floats, from its signature, its arguments and the
// map of allocations. The regions may be too large, so they are compared before and after.
#ifndef FIRSTNAN_INJECT_PROGRAM_INFERRED_H
#define FIRSTNAN_INJECT_PROGRAM_INFERRED_H

#include "inject/op.h"
#include "inject/program/kernels.h"

// An op with no outputs and no reason to be unchecked writes only integers.
void infer_op(Op *op, const Kernel *kernel, Arguments arguments, CUdevice device);

#endif
