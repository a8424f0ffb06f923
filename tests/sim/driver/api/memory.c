// Device, managed and pinned memory that is allocated and freed at once.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/pool.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/core/settings.h"
#include "tests/sim/driver/work/scheduler.h"

enum {
    HOST_ALLOC_FLAGS =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED,
    REGISTER_FLAGS =
        CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_READ_ONLY
};

static CUresult allocate(CUdeviceptr *address, RegionKind kind, size_t size, unsigned flags) {
    if (!address || !size) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    Region *region = region_allocate(kind, size, REGION_ALIGNMENT, context_current());
    if (!region) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    stats.allocations++;
    region->flags = flags;
    *address = region->address;
    return CUDA_SUCCESS;
}

// Frees the allocation that starts here, once the work that might be using it is done.
static CUresult release(const Region *region) {
    uint64_t address = region->address;
    uint64_t id = region->id;
    const Context *context = region->context ? region->context : context_current();
    scheduler_wait_for_context(context);
    Region *still = region_at(address);
    if (!still || still->id != id) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    pool_forget(still);
    region_free(still);
    return context->fault;
}

static const Region *starting_at(uint64_t address) {
    const Region *region = region_at(address);
    return region && region->address == address && !region->freeing ? region : NULL;
}

CUresult memory_info(size_t *free_bytes, size_t *total_bytes) {
    ANSWER_IF_ASKED(free_bytes, region_free_device_bytes(context_current()->device));
    ANSWER_IF_ASKED(total_bytes, settings.memory_bytes);
    return CUDA_SUCCESS;
}

CUresult memory_alloc(CUdeviceptr *address, size_t size) {
    return allocate(address, REGION_DEVICE, size, 0);
}

CUresult memory_alloc_pitch(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                            unsigned element_bytes) {
    if (element_bytes != 4 && element_bytes != 8 && element_bytes != 16) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    TRY(ANSWER(pitch, round_up(width, PITCH_ALIGNMENT)));
    size_t size = 0;
    return __builtin_mul_overflow(*pitch, height, &size) ? CUDA_ERROR_OUT_OF_MEMORY
                                                         : memory_alloc(address, size);
}

CUresult memory_alloc_managed(CUdeviceptr *address, size_t size, unsigned flags) {
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    return allocate(address, REGION_MANAGED, size, flags);
}

CUresult memory_free(CUdeviceptr address) {
    if (!address) {
        return CUDA_SUCCESS;
    }
    const Region *region = starting_at(address);
    bool ours = region &&
                (region->kind == REGION_POOLED || (!region->source && !region_is_on_host(region)));
    return ours ? release(region) : CUDA_ERROR_INVALID_VALUE;
}

CUresult memory_alloc_host_with_flags(void **pointer, size_t size, unsigned flags) {
    if (!pointer || flags & ~HOST_ALLOC_FLAGS) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    CUdeviceptr address = 0;
    if (size) {
        TRY(allocate(&address, REGION_PINNED, size, flags));
    }
    *pointer = (void *)address;
    return CUDA_SUCCESS;
}

CUresult memory_alloc_host(void **pointer, size_t size) {
    return memory_alloc_host_with_flags(pointer, size, 0);
}

CUresult memory_free_host(void *pointer) {
    if (!pointer) {
        return CUDA_SUCCESS;
    }
    const Region *region = starting_at((uintptr_t)pointer);
    return region && region->kind == REGION_PINNED ? release(region) : CUDA_ERROR_INVALID_VALUE;
}

CUresult memory_register(void *pointer, size_t size, unsigned flags) {
    if (!pointer || !size || flags & ~REGISTER_FLAGS) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (region_overlaps((uintptr_t)pointer, size)) {
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    }
    stats.allocations++;
    region_adopt(
        (Region){.kind = REGION_REGISTERED,
                 .address = (uintptr_t)pointer,
                 .size = size,
                 .bytes = pointer,
                 .device = context_current()->device,
                 .access = {ALL_DEVICES, flags & CU_MEMHOSTREGISTER_READ_ONLY ? 0 : ALL_DEVICES},
                 .context = context_current(),
                 .flags = flags});
    return CUDA_SUCCESS;
}

CUresult memory_unregister(void *pointer) {
    const Region *region = starting_at((uintptr_t)pointer);
    return region && region->kind == REGION_REGISTERED ? release(region)
                                                       : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}
