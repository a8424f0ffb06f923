// Reads from a cubin what ptxas decided a kernel needs. The machine code itself is never run.
#ifndef FIRSTNAN_SIM_DRIVER_CODE_CUBIN_H
#define FIRSTNAN_SIM_DRIVER_CODE_CUBIN_H

#include "tests/sim/driver/code/blob.h"

#include <stdint.h>

typedef struct {
    uint32_t registers; // 0 when the cubin does not have the kernel
    uint32_t local_bytes;
    uint32_t constant_bytes;
} KernelResources;

KernelResources cubin_resources(const Blob *cubin, const char *kernel);

// The architecture of the PTX that it was made from, as in 75 for compute_75.
int cubin_virtual_architecture(const Blob *cubin);

#endif
