// Where a kernel's parameters and shared variables lie.
#ifndef FIRSTNAN_SIM_PTX_LAYOUT_H
#define FIRSTNAN_SIM_PTX_LAYOUT_H

#include "tests/sim/ptx/module/module.h"

// Fills in the module's kernels, once all its symbols are known.
void layout_kernels(PtxModule *module);

// False when nothing that the kernel names leads to the variable.
bool layout_shared_address(const PtxKernel *kernel, const Symbol *variable, uint64_t *address);

#endif
