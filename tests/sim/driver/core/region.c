// The sorted map of regions, and the host memory behind each kind.
#include "tests/sim/driver/core/region.h"

#include "tests/sim/common/support.h"
#include "tests/sim/driver/core/settings.h"
#include "tests/sim/driver/core/stats.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

// Room that nothing else is given on each side of a region, so that an overrun finds no neighbour.
#define GUARD_BYTES ((uint64_t)4096)
#define MAX_REGION_BYTES ((uint64_t)1 << 40)

// The map changes under both this lock and the driver's, and may be read under either.
static pthread_mutex_t map_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST(Region *) regions;
static uint64_t bytes_in_use[MAX_DEVICES];

void access_set(Access *access, CUdevice device, CUmemAccess_flags flags) {
    unsigned bit = 1U << device;
    access->readers = (access->readers & ~bit) | (flags != CU_MEM_ACCESS_FLAGS_PROT_NONE ? bit : 0);
    access->writers =
        (access->writers & ~bit) | (flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? bit : 0);
}

CUmemAccess_flags access_of(Access access, CUdevice device) {
    if (access.writers >> device & 1) {
        return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    }
    return access.readers >> device & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                        : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

static size_t first_ending_after(uint64_t address) {
    size_t low = 0;
    size_t high = regions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (regions.items[middle]->address + regions.items[middle]->size <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static Region *first_in(uint64_t address, uint64_t size) {
    size_t index = first_ending_after(address);
    bool found = index < regions.count && regions.items[index]->address < address + size;
    return found ? regions.items[index] : NULL;
}

Region *region_at(uint64_t address) {
    return first_in(address, 1);
}

bool region_overlaps(uint64_t address, uint64_t size) {
    return first_in(address, size) != NULL;
}

bool region_covers(uint64_t address, uint64_t size) {
    const Region *region = region_at(address);
    while (region && size > region->address + region->size - address) {
        const Region *next = region_at(region->address + region->size);
        region = next && next->kind == REGION_MAPPED && region->kind == REGION_MAPPED ? next : NULL;
    }
    return region != NULL;
}

bool region_is_on_host(const Region *region) {
    return region->kind == REGION_PINNED || region->kind == REGION_REGISTERED;
}

Region *region_adopt(Region region) {
    region.id = handle_new_id();
    if (region_is_on_host(&region)) {
        stats_raise(&stats.pinned_bytes, region.size);
    }
    Region *added = sim_clone(&region, sizeof region);
    size_t index = first_ending_after(region.address);
    pthread_mutex_lock(&map_mutex);
    LIST_PUSH(&regions, NULL);
    memmove(&regions.items[index + 1], &regions.items[index],
            (regions.count - 1 - index) * sizeof(Region *));
    regions.items[index] = added;
    pthread_mutex_unlock(&map_mutex);
    return added;
}

unsigned char *region_fresh_bytes(uint64_t size) {
    unsigned char *bytes = calloc(1, size);
    return bytes && settings.fill ? memset(bytes, settings.fill, size) : bytes;
}

uint64_t region_free_device_bytes(CUdevice device) {
    return settings.memory_bytes - bytes_in_use[device];
}

bool region_claim_device_bytes(CUdevice device, uint64_t size) {
    if (size > region_free_device_bytes(device)) {
        return false;
    }
    bytes_in_use[device] += size;
    stats_raise(&stats.device_bytes, size);
    return true;
}

void region_return_device_bytes(CUdevice device, uint64_t size) {
    bytes_in_use[device] -= size;
    stats.device_bytes.now -= size;
}

uint64_t region_reserve_addresses(uint64_t size) {
    void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? 0 : (uintptr_t)start;
}

static uint64_t reserved_size(const Region *region) {
    return region->size + 3 * GUARD_BYTES;
}

static void release_addresses(const Region *region) {
    uint64_t start = region->address / GUARD_BYTES * GUARD_BYTES - GUARD_BYTES;
    munmap((void *)start, reserved_size(region));
}

static unsigned char *open_to_host(const Region *region) {
    unsigned char *bytes = (unsigned char *)region->address;
    if (mprotect(bytes, region->size, PROT_READ | PROT_WRITE) != 0) {
        return NULL;
    }
    // Nothing promises that a forked child inherits CUDA's mappings.
    madvise(bytes, region->size, MADV_DONTFORK);
    return settings.fill ? memset(bytes, settings.fill, region->size) : bytes;
}

static bool place(Region *region, uint64_t alignment) {
    uint64_t start = region_reserve_addresses(reserved_size(region));
    if (!start) {
        return false;
    }
    region->address = start + GUARD_BYTES;
    if (region->kind == REGION_MANAGED || region->kind == REGION_PINNED) {
        region->bytes = open_to_host(region);
    } else {
        region->address += alignment % GUARD_BYTES; // no better aligned than was promised
        region->bytes = region->kind == REGION_DEVICE ? region_fresh_bytes(region->size) : NULL;
    }
    if (!region->bytes && region->kind != REGION_POOLED) {
        release_addresses(region);
        return false;
    }
    return true;
}

static uint64_t device_bytes_of(const Region *region) {
    bool counts = !region_is_on_host(region) && region->kind != REGION_MAPPED && !region->freeing;
    return counts ? region->size : 0;
}

static Region *allocate(Region region, uint64_t alignment) {
    if (region.size > MAX_REGION_BYTES ||
        !region_claim_device_bytes(region.device, device_bytes_of(&region))) {
        return NULL;
    }
    if (!place(&region, alignment)) {
        region_return_device_bytes(region.device, device_bytes_of(&region));
        return NULL;
    }
    return region_adopt(region);
}

Region *region_allocate(RegionKind kind, uint64_t size, uint64_t alignment, Context *context) {
    return allocate((Region){.kind = kind,
                             .size = size,
                             .device = context ? context->device : 0,
                             .access = {ALL_DEVICES, ALL_DEVICES},
                             .context = context},
                    alignment);
}

Region *region_allocate_pooled(uint64_t size, CUdevice device, Access access) {
    return allocate(
        (Region){.kind = REGION_POOLED, .size = size, .device = device, .access = access},
        REGION_ALIGNMENT);
}

void region_unback(Region *region) {
    free(region->bytes);
    region->bytes = NULL;
}

void region_back(Region *region) {
    region_unback(region);
    region->bytes = sim_must(region_fresh_bytes(region->size));
}

void region_condemn(Region *region) {
    region_return_device_bytes(region->device, device_bytes_of(region));
    region->freeing = true;
}

void region_set_access(Region *region, CUdevice device, CUmemAccess_flags flags) {
    pthread_mutex_lock(&map_mutex);
    access_set(&region->access, device, flags);
    pthread_mutex_unlock(&map_mutex);
}

void region_set_access_from(const void *source, CUdevice device, CUmemAccess_flags flags) {
    for (size_t i = 0; i < regions.count; i++) {
        if (regions.items[i]->source == source) {
            region_set_access(regions.items[i], device, flags);
        }
    }
}

void region_free(Region *region) {
    size_t index = first_ending_after(region->address);
    pthread_mutex_lock(&map_mutex);
    regions.count--;
    memmove(&regions.items[index], &regions.items[index + 1],
            (regions.count - index) * sizeof(Region *));
    pthread_mutex_unlock(&map_mutex);

    region_return_device_bytes(region->device, device_bytes_of(region));
    stats.pinned_bytes.now -= region_is_on_host(region) ? region->size : 0;
    if (region->kind == REGION_DEVICE || region->kind == REGION_POOLED) {
        free(region->bytes);
    }
    if (region->kind != REGION_MAPPED && region->kind != REGION_REGISTERED) {
        release_addresses(region);
    }
    free(region);
}

void region_free_all(const Context *context) {
    for (size_t i = regions.count; i-- > 0;) {
        if (regions.items[i]->context == context) {
            region_free(regions.items[i]);
        }
    }
}

static bool is_visible(const Region *region, const Context *context) {
    return !context || region->kind != REGION_DEVICE || region->context == context ||
           context_find_peer(context, region->context->id) >= 0;
}

bool region_resolve(const Context *context, uint64_t address, PtxSpan *span) {
    unsigned devices = context ? 1U << context->device : ALL_DEVICES;
    pthread_mutex_lock(&map_mutex);
    const Region *region = region_at(address);
    bool reachable =
        region && region->bytes && region->access.readers & devices && is_visible(region, context);
    if (reachable) {
        *span = (PtxSpan){.address = region->address,
                          .size = region->size,
                          .bytes = region->bytes,
                          .writable = region->access.writers & devices};
    }
    pthread_mutex_unlock(&map_mutex);
    return reachable;
}

// Moves bytes out to `to`, or else in from `from`.
static bool transfer(const Context *context, uint64_t address, unsigned char *to,
                     const unsigned char *from, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
        PtxSpan span;
        if (!region_resolve(context, address + done, &span) || (!to && !span.writable)) {
            return false;
        }
        uint64_t offset = address + done - span.address;
        uint64_t run = MIN(size - done, span.size - offset);
        if (to) {
            memmove(to + done, span.bytes + offset, run);
        } else if (from) {
            memmove(span.bytes + offset, from + done, run);
        }
        done += run;
    }
    return true;
}

bool region_read(const Context *context, uint64_t address, void *to, uint64_t size) {
    return transfer(context, address, to, NULL, size);
}

bool region_write(const Context *context, uint64_t address, const void *from, uint64_t size) {
    return transfer(context, address, NULL, from, size);
}
