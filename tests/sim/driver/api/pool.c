// Stream-ordered allocation. The memory exists only between the points where its streams reach the
// allocation and the free, so any use that is not ordered between the two can fault.
#include "tests/sim/driver/api/pool.h"

#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/work/stream.h"

// Never freed, since its allocations may outlive it.
typedef struct CUmemPoolHandle_st {
    Handle handle;
    CUdevice device;
    Access access;
    bool destroyed;
    Gauge used;
    cuuint64_t release_threshold;
    bool reuse_forbidden[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD];
} Pool;

static Pool *chosen_pools[MAX_DEVICES];

static Pool *new_pool(CUdevice device) {
    Pool *pool = handle_new(HANDLE_POOL, sizeof *pool);
    pool->device = device;
    access_set(&pool->access, device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    return pool;
}

static Pool *default_pool(CUdevice device) {
    static Pool *pools[MAX_DEVICES];
    if (!pools[device]) {
        pools[device] = new_pool(device);
    }
    return pools[device];
}

static Pool *current_pool(CUdevice device) {
    Pool *chosen = chosen_pools[device];
    return chosen && !chosen->destroyed ? chosen : default_pool(device);
}

static CUresult check_pool(const Pool *pool) {
    return handle_find(pool, HANDLE_POOL) && !pool->destroyed ? CUDA_SUCCESS
                                                              : CUDA_ERROR_INVALID_VALUE;
}

void pool_forget(const Region *region) {
    if (region->kind == REGION_POOLED) {
        ((Pool *)region->source)->used.now -= region->size;
    }
}

CUresult pool_alloc(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream handle) {
    Stream *stream = NULL;
    TRY(check_pool(pool));
    TRY(stream_use(handle, &stream));
    TRY(ANSWER(address, 0));
    if (!size) {
        return CUDA_SUCCESS;
    }
    Region *region = region_allocate_pooled(size, pool->device, pool->access);
    if (!region) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    stats.allocations++;
    stats_raise(&pool->used, size);
    region->source = pool;
    *address = region->address;
    stream_submit(stream, (Work){.kind = WORK_ALLOCATE, .region = {region->address, region->id}});
    return CUDA_SUCCESS;
}

CUresult pool_alloc_from_current(CUdeviceptr *address, size_t size, CUstream handle) {
    Stream *stream = NULL;
    TRY(stream_find(handle, &stream));
    return pool_alloc(address, size, current_pool(stream->context->device), handle);
}

CUresult pool_free(CUdeviceptr address, CUstream handle) {
    Stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    if (!address) {
        return CUDA_SUCCESS;
    }
    Region *region = region_at(address);
    if (!region || region->address != address || region->freeing ||
        (region->kind != REGION_POOLED && (region->kind != REGION_DEVICE || region->source))) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    bool recurs = stream->capture;
    if (!recurs) {
        pool_forget(region);
        region_condemn(region);
    }
    stream_submit(stream, (Work){.kind = WORK_FREE, .region = {address, region->id, recurs}});
    return CUDA_SUCCESS;
}

CUresult pool_create(CUmemoryPool *pool, const CUmemPoolProps *properties) {
    if (!properties || properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE || properties->handleTypes) {
        return gate_unsupported("a shareable or host pool");
    }
    TRY(hardware_check_location(properties->location));
    return ANSWER(pool, new_pool(properties->location.id));
}

CUresult pool_destroy(CUmemoryPool pool) {
    TRY(check_pool(pool));
    if (pool == default_pool(pool->device)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    pool->destroyed = true;
    return CUDA_SUCCESS;
}

// A pool here holds nothing in reserve, so there is never anything to trim.
CUresult pool_trim(CUmemoryPool pool, size_t bytes_to_keep UNUSED) {
    return check_pool(pool);
}

static bool is_reuse_policy(CUmemPool_attribute attribute) {
    return attribute >= 1 && attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
}

CUresult pool_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
    TRY(check_pool(pool));
    cuuint64_t *number = value;
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return ANSWER(number, pool->release_threshold);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return ANSWER(number, pool->used.now);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return ANSWER(number, pool->used.peak);
    default:
        return is_reuse_policy(attribute) ? ANSWER((int *)value, !pool->reuse_forbidden[attribute])
                                          : CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult pool_set_attribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
    TRY(check_pool(pool));
    bool is_peak = attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH ||
                   attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH;
    if (value && is_reuse_policy(attribute)) {
        pool->reuse_forbidden[attribute] = !*(int *)value;
    } else if (value && attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) {
        pool->release_threshold = *(cuuint64_t *)value;
    } else if (value && is_peak && *(cuuint64_t *)value == 0) {
        pool->used.peak = pool->used.now;
    } else {
        return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult pool_default(CUmemoryPool *pool, CUdevice device) {
    TRY(hardware_check_device(device));
    return ANSWER(pool, default_pool(device));
}

CUresult pool_current(CUmemoryPool *pool, CUdevice device) {
    TRY(hardware_check_device(device));
    return ANSWER(pool, current_pool(device));
}

CUresult pool_set_current(CUdevice device, CUmemoryPool pool) {
    TRY(hardware_check_device(device));
    TRY(check_pool(pool));
    if (pool->device != device) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    chosen_pools[device] = pool;
    return CUDA_SUCCESS;
}

// A pool's memory does not follow cuCtxEnablePeerAccess, and its own device cannot be shut out.
CUresult pool_set_access(CUmemoryPool pool, const CUmemAccessDesc *grants, size_t count) {
    TRY(check_pool(pool));
    for (size_t i = 0; grants && i < count; i++) {
        CUdevice device = grants[i].location.id;
        TRY(hardware_check_location(grants[i].location));
        if (device == pool->device && grants[i].flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        access_set(&pool->access, device, grants[i].flags);
        region_set_access_from(pool, device, grants[i].flags);
    }
    return grants ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
