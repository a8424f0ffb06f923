// What a kernel's registers and shared memory allow it on this device.
#ifndef FIRSTNAN_SIM_DRIVER_CODE_LIMITS_H
#define FIRSTNAN_SIM_DRIVER_CODE_LIMITS_H

#include "tests/sim/driver/code/module.h"

// The value set on the function, else on the CUkernel that it came from, else `otherwise`.
int limits_attribute(const Function *function, CUfunction_attribute attribute, int otherwise);

int limits_block_threads(const Function *function);
int limits_dynamic_shared_bytes(const Function *function);
// Blocks that fit on one multiprocessor at once.
int limits_resident_blocks(const Function *function, int threads, size_t dynamic_shared_bytes);

#endif
