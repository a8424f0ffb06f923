// Runs one launch, in the interpreter or natively.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_KERNEL_H
#define FIRSTNAN_SIM_DRIVER_WORK_KERNEL_H

#include "tests/sim/driver/code/module.h"

typedef struct {
    Function *function;
    uint64_t function_id; // shows when a graph has outlived the function
    PtxLaunch launch;
    uint32_t correlation; // of the call that queued it, for CUPTI
    bool is_node;
} KernelWork;

// A graph may outlive its kernels.
CUresult kernel_check_loaded(const KernelWork *kernel);

// Counts the launch, and marks it if it is the one to plant a NaN in.
void kernel_count(KernelWork *kernel);

// Drops the driver's lock while it runs.
CUresult kernel_run(const KernelWork *kernel, const void *params, Context *context);

#endif
