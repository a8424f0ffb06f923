// The beginnings and ends of the program's memory and contexts.
#include "inject/observe/observe.h"

#include "inject/queue/settle.h"
#include "inject/system/driver.h"

// This also sets the context up. Loading the scan kernel can wait for the whole device, and at a
// program's first allocation nothing is running yet.
static bool find_owner(Allocation *allocation, CUstream stream) {
    const Context *context = stream_identify(stream).context;
    CUdevice device;
    if (context) {
        allocation->context = context->handle;
        device = context->device;
    } else if (!driver.complete || driver.CtxGetCurrent(&allocation->context) ||
               driver.CtxGetDevice(&device)) {
        return false;
    }
    allocation->devices = device_bit(device);
    return true;
}

static void report_allocation(const Allocation *allocation, bool host_writes) {
    pending_add_transfer((Transfer){.kind = TRANSFER_ALLOCATION,
                                    .to = allocation->extent,
                                    .dense = true,
                                    .host_writes = host_writes,
                                    .site = allocation->site});
}

static void report_release(Extent extent) {
    if (extent.begin < extent.end) {
        pending_add_transfer((Transfer){.kind = TRANSFER_RELEASE, .to = extent, .dense = true});
    }
}

void observe_allocation(const char *call, MemoryKind kind, Extent extent, CUstream stream) {
    Allocation allocation = {.extent = extent, .is_pinned = kind == MEMORY_PINNED};
    bool is_shared = kind == MEMORY_MANAGED || kind == MEMORY_PINNED;
    if (find_owner(&allocation, stream) || is_shared) {
        allocation.devices = is_shared ? EVERY_DEVICE : allocation.devices;
        allocation.site = observe_site(call);
        allocations_add(allocation);
        report_allocation(&allocation, kind != MEMORY_DEVICE);
    }
}

// A variable got its initial value when its module was loaded, so it is not reported as new memory.
// The program may look it up many times.
void observe_variable(Extent extent, const void *module) {
    Allocation allocation = {.extent = extent, .module = module};
    if (find_owner(&allocation, CU_STREAM_LEGACY)) {
        allocations_add(allocation);
    }
}

// Another device's access is carried over only when it spans the whole range.
void observe_access_change(Extent extent, CUdevice device, bool readable) {
    Allocation old;
    bool is_new = !allocations_find(extent.begin, &old);
    bool spans = !is_new && old.is_mapping && old.extent.end >= extent.end;
    uint64_t others = spans ? old.devices & ~device_bit(device) : 0;
    Allocation mapping = {.extent = extent,
                          .devices = others | (readable ? device_bit(device) : 0),
                          .site = is_new ? observe_site("cuMemSetAccess") : old.site,
                          .is_mapping = true};
    allocations_add(mapping);
    if (is_new) {
        report_allocation(&mapping, false);
    }
    if (!readable) {
        settle_scans_of(extent);
    }
}

void observe_release_owned(const void *owner) {
    Allocation allocation;
    while (allocations_take_owned(owner, &allocation)) {
        report_release(allocation.extent);
    }
}

// A scan that reads this allocation sits right behind an op that was given it, so whatever orders
// the release after that op orders it after the scan.
void observe_release(uint64_t address) {
    report_release(allocations_remove(address));
}

// Unmapping does have to wait, since an inferred scan may reach into a mapping that its op never
// used.
void observe_unmapping(Extent extent) {
    allocations_remove_range(extent);
    settle_scans_of(extent);
    report_release(extent);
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
