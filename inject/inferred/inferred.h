// The inferred method checks a kernel that runs as its own machine code. Where it writes is guessed
// from its signature and its arguments (regions.h), and the guess may be too large. So the regions
// are scanned before and after the launch, and only the NaN and Inf that are new count as its own.
#ifndef FIRSTNAN_INJECT_INFERRED_INFERRED_H
#define FIRSTNAN_INJECT_INFERRED_INFERRED_H

#include "inject/program/kernels.h"
#include "inject/queue/method.h"

extern const CheckMethod inferred_method;

// Adds what the description depends on, beyond the kernel and its arguments.
void inferred_add_to_key(OpKey *key, const KernelLaunch *launch);

// Whether an op that was recalled under that key holds for this launch.
bool inferred_repeats(const QueuedOp *recalled, const KernelLaunch *launch);

// False if the description holds for this launch alone, and must not be remembered.
bool inferred_describe(Op *op, MethodData *data, const KernelLaunch *launch, CUdevice device);

#endif
