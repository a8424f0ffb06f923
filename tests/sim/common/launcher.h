// Launches a stand-in library's native kernels through the driver.
#ifndef FIRSTNAN_SIM_COMMON_LAUNCHER_H
#define FIRSTNAN_SIM_COMMON_LAUNCHER_H

#include "tests/sim/common/link.h"
#include "tests/sim/common/native.h"

// All of the library's kernels. Each library that launches any defines this.
extern const NativeCode launcher_code;

// That code as a fatbin, whose one entry stands where an sm_90 cubin would.
const NativeFatbin *launcher_fatbin(void);

// Launches as an embedded runtime does: from a library, by CUkernel. `kernel` is its index.
CUresult launcher_run(size_t kernel, void *params, CUstream stream);

enum {
    LAUNCHER_BLOCK_THREADS = 128
};

#endif
