// Questions about an address, and the hints for managed memory, which are checked but move nothing.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/virtual.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/work/stream.h"

#include <string.h>

typedef struct {
    uint64_t value;
    size_t size; // 0 for an attribute that is not simulated
} Attribute;

static Attribute wide(uint64_t value) {
    return (Attribute){value, sizeof(uint64_t)};
}

static Attribute of_int(int value) {
    return (Attribute){(uint64_t)value, sizeof(int)};
}

static Attribute attribute_of(const Region *region, CUpointer_attribute attribute,
                              uint64_t address) {
    bool managed = region->kind == REGION_MANAGED;
    const Reservation *reservation = virtual_reservation(address, 1);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return wide((uintptr_t)region->context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return of_int(region_is_on_host(region) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return wide(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return wide(managed || region_is_on_host(region) ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID:
        return wide(region->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return of_int(managed);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        return of_int(0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return of_int(region->device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return wide(reservation ? reservation->address : region->address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return wide(reservation ? reservation->size : region->size);
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        return wide(region->address);
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
        return wide(region->size);
    case CU_POINTER_ATTRIBUTE_MAPPED:
        return of_int(true);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return of_int((int)access_of(region->access, context_current() ? context_current()->device
                                                                       : region->device));
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return wide(region->kind == REGION_POOLED ? (uintptr_t)region->source : 0);
    default:
        return (Attribute){0};
    }
}

// An address that CUDA does not know has null attributes.
static CUresult answer_attribute(void *data, CUpointer_attribute name, CUdeviceptr address) {
    const Region *region = region_at(address);
    Attribute attribute = attribute_of(region ? region : &(Region){0}, name, address);
    if (!attribute.size) {
        return gate_unsupported("this attribute");
    }
    if (!data) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (!region) {
        attribute.value = name == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? CU_DEVICE_INVALID : 0;
    }
    memcpy(data, &attribute.value, attribute.size);
    return CUDA_SUCCESS;
}

CUresult pointer_attribute(void *data, CUpointer_attribute name, CUdeviceptr address) {
    const Region *region = region_at(address);
    if (!region ||
        (name == CU_POINTER_ATTRIBUTE_HOST_POINTER && !attribute_of(region, name, address).value)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    return answer_attribute(data, name, address);
}

CUresult pointer_attributes(unsigned count, CUpointer_attribute *names, void **data,
                            CUdeviceptr address) {
    if (!names || !data) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (unsigned i = 0; i < count; i++) {
        TRY(answer_attribute(data[i], names[i], address));
    }
    return CUDA_SUCCESS;
}

CUresult pointer_range(CUdeviceptr *base, size_t *size, CUdeviceptr address) {
    const Region *region = region_at(address);
    if (!region) {
        return CUDA_ERROR_NOT_FOUND;
    }
    ANSWER_IF_ASKED(base, region->address);
    ANSWER_IF_ASKED(size, region->size);
    return CUDA_SUCCESS;
}

CUresult pointer_host_flags(unsigned *flags, void *pointer) {
    const Region *region = region_at((uintptr_t)pointer);
    return region && region_is_on_host(region)
               ? ANSWER(flags, region->flags | CU_MEMHOSTALLOC_DEVICEMAP)
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult pointer_on_device(CUdeviceptr *address, void *pointer, unsigned flags) {
    unsigned host_flags = 0;
    TRY(pointer_host_flags(&host_flags, pointer));
    return flags ? CUDA_ERROR_INVALID_VALUE : ANSWER(address, (uintptr_t)pointer);
}

static CUresult check_managed(CUdeviceptr address, size_t size) {
    const Region *region = region_at(address);
    return region && region->kind == REGION_MANAGED && region_covers(address, size)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

static CUmemLocation location_of(CUdevice device) {
    return (CUmemLocation){.type = device == CU_DEVICE_CPU ? CU_MEM_LOCATION_TYPE_HOST
                                                           : CU_MEM_LOCATION_TYPE_DEVICE,
                           .id = device};
}

static CUresult check_destination(CUmemLocation location) {
    return location.type > CU_MEM_LOCATION_TYPE_DEVICE ? CUDA_SUCCESS
                                                       : hardware_check_location(location);
}

CUresult pointer_advise(CUdeviceptr address, size_t size, CUmem_advise advice,
                        CUmemLocation location) {
    TRY(check_managed(address, size));
    if (advice < CU_MEM_ADVISE_SET_READ_MOSTLY || advice > CU_MEM_ADVISE_UNSET_ACCESSED_BY) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    bool has_location =
        advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= CU_MEM_ADVISE_SET_ACCESSED_BY;
    return has_location ? check_destination(location) : CUDA_SUCCESS;
}

CUresult pointer_advise_device(CUdeviceptr address, size_t size, CUmem_advise advice,
                               CUdevice device) {
    return pointer_advise(address, size, advice, location_of(device));
}

CUresult pointer_attach(CUstream handle, CUdeviceptr address, size_t size, unsigned flags UNUSED) {
    Stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    return check_managed(address, size);
}

CUresult pointer_prefetch(CUdeviceptr address, size_t size, CUmemLocation location, unsigned flags,
                          CUstream stream) {
    TRY(check_destination(location));
    return flags ? CUDA_ERROR_INVALID_VALUE : pointer_attach(stream, address, size, 0);
}

CUresult pointer_prefetch_to_device(CUdeviceptr address, size_t size, CUdevice device,
                                    CUstream stream) {
    return pointer_prefetch(address, size, location_of(device), 0, stream);
}
