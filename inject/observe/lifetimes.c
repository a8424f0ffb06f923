// The beginnings and ends of the program's memory and contexts.
#include "inject/observe/observe.h"

#include "inject/check/settle.h"
#include "inject/system/driver.h"

// This also sets the context up. Loading the scan kernel can wait for the whole device, and at a
// program's first allocation nothing is running yet.
void observe_device_allocation(Extent extent, CUstream stream, const void *module) {
    const Context *context = stream_identify(stream).context;
    CUcontext handle;
    CUdevice device;
    if (context) {
        handle = context->handle;
        device = context->device;
    } else if (!driver.complete || driver.CtxGetCurrent(&handle) || driver.CtxGetDevice(&device)) {
        return;
    }
    allocations_add((Allocation){
        .extent = extent, .devices = device_bit(device), .context = handle, .module = module});
}

void observe_shared_allocation(Extent extent) {
    CUcontext handle = NULL;
    if (driver.complete && driver.CtxGetCurrent(&handle) == CUDA_SUCCESS) {
        stream_identify(CU_STREAM_LEGACY); // so that the context's end is noticed
        allocations_add((Allocation){.extent = extent, .devices = EVERY_DEVICE, .context = handle});
    }
}

// Another device's access is carried over only when it spans the whole range.
void observe_access_change(Extent extent, CUdevice device, bool readable) {
    Allocation old;
    bool spans = allocations_find(extent.begin, &old) && old.extent.end >= extent.end;
    uint64_t others = spans && old.is_mapping ? old.devices & ~device_bit(device) : 0;
    allocations_add((Allocation){.extent = extent,
                                 .devices = others | (readable ? device_bit(device) : 0),
                                 .is_mapping = true});
    if (!readable) {
        settle_scans_of(extent);
    }
}

// A scan that reads this allocation sits right behind an op that was given it, so whatever orders
// the release after that op orders it after the scan.
void observe_release(uint64_t address) {
    observe_overwrite(allocations_remove(address));
}

// Not so here: a scan may have run on into a mapping that its op had nothing to do with.
void observe_unmapping(Extent extent) {
    allocations_remove_range(extent);
    settle_scans_of(extent);
    observe_overwrite(extent);
}

void observe_context_ending(CUcontext handle) {
    Context *context = contexts_find(handle);
    if (context) {
        settle(context);
    }
}

void observe_context_ended(CUcontext handle) {
    Context *context = contexts_find(handle);
    if (context) {
        settle_give_up(context, "a context was destroyed before its checks had finished");
        context_retire(context);
    }
    observe_unloading(handle);
    observe_wait();
}

void observe_reset_begin(CUdevice device) {
    const Context *context = contexts_find_primary(device);
    if (context) {
        observe_context_ending(context->handle);
    }
}

void observe_reset_end(CUdevice device) {
    const Context *context = contexts_find_primary(device);
    if (context) {
        observe_context_ended(context->handle);
    }
}

void observe_primary_release(CUdevice device) {
    unsigned flags;
    int active;
    if (driver.complete &&
        driver.DevicePrimaryCtxGetState(device, &flags, &active) == CUDA_SUCCESS && !active) {
        observe_reset_end(device);
    }
}
