// Works out where a launch may have written floats, from its signature, its arguments and the
// map of allocations.
#ifndef FIRSTNAN_INJECT_INFERRED_REGIONS_H
#define FIRSTNAN_INJECT_INFERRED_REGIONS_H

#include "inject/program/kernels.h"
#include "inject/program/op.h"

// An op with no outputs and no reason to be unchecked writes only integers.
void regions_describe(Op *op, const Kernel *kernel, Arguments arguments, CUdevice device);

#endif
