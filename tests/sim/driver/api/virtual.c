// Virtual memory management. Unmapping does not wait for queued work, which then faults.
#include "tests/sim/driver/api/virtual.h"

#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/work/scheduler.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#define GRANULARITY ((size_t)2 << 20)

typedef struct {
    Handle handle;
    unsigned char *bytes;
    size_t size;
    CUdevice device;
    unsigned holders;
    unsigned mappings;
} PhysicalMemory;

static bool is_granular(size_t size) {
    return size && size % GRANULARITY == 0;
}

static PhysicalMemory *find_physical(CUmemGenericAllocationHandle handle) {
    PhysicalMemory *memory = handle_find((void *)handle, HANDLE_PHYSICAL_MEMORY);
    return memory && memory->holders ? memory : NULL;
}

static void free_if_unused(PhysicalMemory *memory) {
    if (!memory->holders && !memory->mappings) {
        region_return_device_bytes(memory->device, memory->size);
        free(memory->bytes);
        handle_free(memory);
    }
}

static Region *mapping_at(uint64_t address) {
    Region *region = region_at(address);
    return region && region->kind == REGION_MAPPED ? region : NULL;
}

static bool is_whole_mappings(uint64_t address, uint64_t size) {
    const Region *first = mapping_at(address);
    const Region *last = mapping_at(address + size - 1);
    return first && last && first->address == address &&
           last->address + last->size == address + size && region_covers(address, size);
}

Reservation *virtual_reservation(uint64_t address, uint64_t size) {
    FOR_EACH_HANDLE(Reservation, reservation, HANDLE_RESERVATION) {
        uint64_t offset = address - reservation->address;
        if (offset < reservation->size && size <= reservation->size - offset) {
            return reservation;
        }
    }
    return NULL;
}

CUresult virtual_granularity(size_t *granularity, const CUmemAllocationProp *properties,
                             CUmemAllocationGranularity_flags option UNUSED) {
    return properties ? ANSWER(granularity, GRANULARITY) : CUDA_ERROR_INVALID_VALUE;
}

CUresult virtual_reserve(CUdeviceptr *address, size_t size, size_t alignment,
                         CUdeviceptr hint UNUSED, unsigned long long flags) {
    if (!address || !is_granular(size) || alignment & (alignment - 1) || flags) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    alignment = MAX(alignment, GRANULARITY);
    uint64_t start = size < SIZE_MAX - alignment ? region_reserve_addresses(size + alignment) : 0;
    if (!start) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address = round_up(start, alignment);
    munmap((void *)start, *address - start);
    munmap((void *)(*address + size), start + alignment - *address);
    Reservation *reservation = handle_new(HANDLE_RESERVATION, sizeof *reservation);
    reservation->address = *address;
    reservation->size = size;
    return CUDA_SUCCESS;
}

CUresult virtual_unreserve(CUdeviceptr address, size_t size) {
    Reservation *reservation = virtual_reservation(address, size);
    if (!reservation || reservation->size != size || region_overlaps(address, size)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    munmap((void *)address, size);
    handle_free(reservation);
    return CUDA_SUCCESS;
}

CUresult virtual_create(CUmemGenericAllocationHandle *handle, size_t size,
                        const CUmemAllocationProp *properties, unsigned long long flags) {
    if (!handle || !is_granular(size) || !properties || flags ||
        properties->type != CU_MEM_ALLOCATION_TYPE_PINNED) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
        properties->requestedHandleTypes) {
        return gate_unsupported("shareable or host memory");
    }
    TRY(hardware_check_location(properties->location));
    if (!region_claim_device_bytes(properties->location.id, size)) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    stats.allocations++;
    PhysicalMemory *memory = handle_new(HANDLE_PHYSICAL_MEMORY, sizeof *memory);
    memory->bytes = sim_must(region_fresh_bytes(size));
    memory->size = size;
    memory->device = properties->location.id;
    memory->holders = 1;
    *handle = (uintptr_t)memory;
    return CUDA_SUCCESS;
}

CUresult virtual_release(CUmemGenericAllocationHandle handle) {
    PhysicalMemory *memory = find_physical(handle);
    if (!memory) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    memory->holders--;
    free_if_unused(memory);
    return CUDA_SUCCESS;
}

CUresult virtual_retain(CUmemGenericAllocationHandle *handle, void *address) {
    const Region *mapping = mapping_at((uintptr_t)address);
    if (!mapping || !handle) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    ((PhysicalMemory *)mapping->source)->holders++;
    *handle = (uintptr_t)mapping->source;
    return CUDA_SUCCESS;
}

CUresult virtual_map(CUdeviceptr address, size_t size, size_t offset,
                     CUmemGenericAllocationHandle handle, unsigned long long flags) {
    PhysicalMemory *memory = find_physical(handle);
    if (!memory || offset || flags || !is_granular(address) || !is_granular(size) ||
        size > memory->size || !virtual_reservation(address, size) ||
        region_overlaps(address, size)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    memory->mappings++;
    region_adopt((Region){.kind = REGION_MAPPED,
                          .address = address,
                          .size = size,
                          .bytes = memory->bytes,
                          .device = memory->device,
                          .source = memory});
    return CUDA_SUCCESS;
}

CUresult virtual_unmap(CUdeviceptr address, size_t size) {
    scheduler_pause();
    if (!is_whole_mappings(address, size)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (uint64_t at = address; at < address + size;) {
        Region *mapping = region_at(at);
        PhysicalMemory *memory = mapping->source;
        at += mapping->size;
        region_free(mapping);
        memory->mappings--;
        free_if_unused(memory);
    }
    return CUDA_SUCCESS;
}

CUresult virtual_set_access(CUdeviceptr address, size_t size, const CUmemAccessDesc *accesses,
                            size_t count) {
    if (!accesses || !count || !is_whole_mappings(address, size)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(hardware_check_location(accesses[i].location));
    }
    for (uint64_t at = address; at < address + size; at += region_at(at)->size) {
        for (size_t i = 0; i < count; i++) {
            region_set_access(region_at(at), accesses[i].location.id, accesses[i].flags);
        }
    }
    return CUDA_SUCCESS;
}

CUresult virtual_access(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr address) {
    const Region *mapping = mapping_at(address);
    if (!mapping || !location) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    TRY(hardware_check_location(*location));
    return ANSWER(flags, access_of(mapping->access, location->id));
}
