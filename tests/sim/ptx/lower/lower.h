// Turns functions into code, once for each kernel that runs them. Any thread may call these.
#ifndef FIRSTNAN_SIM_PTX_LOWER_H
#define FIRSTNAN_SIM_PTX_LOWER_H

#include "tests/sim/ptx/machine/code.h"

// Also lowers every function that the kernel names, so that what is unsupported fails the launch
// whichever way its branches would go.
const Code *lower_kernel(const PtxKernel *kernel, Failure *failure);

// Only once the kernel is lowered.
const Code *lower_function(const PtxKernel *kernel, const Symbol *function, Failure *failure);

#endif
