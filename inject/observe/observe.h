// Everything that a hook can say about a call. The session has started by then.
#ifndef FIRSTNAN_INJECT_OBSERVE_OBSERVE_H
#define FIRSTNAN_INJECT_OBSERVE_OBSERVE_H

#include "inject/check/check.h"
#include "inject/program/allocations.h"
#include "inject/program/kernels.h"

// Lives on the hook's stack from before a launch until after it.
typedef struct {
    bool is_open;
    Check check;
} Launch;

// No stream here is 0: the hook has replaced that by the default stream that it stands for.
void observe_launch_begin(Launch *launch, CUfunction function, CUstream stream,
                          Arguments arguments);
void observe_launch_end(Launch *launch, bool ran);

// An op that has just been queued, and whose outputs are exact.
void observe_op(const Op *op, CUstream stream);

// Work that has just been queued, and that firstnan has no way to check.
void observe_unchecked(const char *name, const char *reason, CUstream stream);

void observe_copy(Transfer transfer);
void observe_overwrite(Extent extent);

// The program has waited, and is about to act on what the device did.
void observe_wait(void);

void observe_failure(const char *call, const char *status);

// Device memory of the stream's context, or of the current one for a default stream.
void observe_device_allocation(Extent extent, CUstream stream, const void *module);
// Host or managed memory, which every device can read.
void observe_shared_allocation(Extent extent);
void observe_access_change(Extent extent, CUdevice device, bool readable);

// These come before the real call, after which another thread could be given the same address.
void observe_release(uint64_t address);
void observe_unmapping(Extent extent);
void observe_unloading(const void *module);

// A context's end, told before the call and after it. A primary context ends with a reset, and
// may end with a release.
void observe_context_ending(CUcontext handle);
void observe_context_ended(CUcontext handle);
void observe_reset_begin(CUdevice device);
void observe_reset_end(CUdevice device);
void observe_primary_release(CUdevice device);

#endif
