// The device's address space. Device memory has addresses that the host has reserved but cannot
// touch, and its bytes live elsewhere; managed and pinned memory are plain host memory.
#ifndef FIRSTNAN_SIM_DRIVER_CORE_REGION_H
#define FIRSTNAN_SIM_DRIVER_CORE_REGION_H

#include "tests/sim/driver/core/context.h"
#include "tests/sim/ptx/ptx.h"

typedef enum {
    REGION_DEVICE,
    REGION_POOLED, // has bytes only from when its stream reaches the allocation
    REGION_MAPPED, // a view of memory from cuMemCreate
    REGION_MANAGED,
    REGION_PINNED,
    REGION_REGISTERED
} RegionKind;

// A bit for each device.
typedef struct {
    unsigned readers, writers;
} Access;

#define ALL_DEVICES (~0U)

void access_set(Access *access, CUdevice device, CUmemAccess_flags flags);
CUmemAccess_flags access_of(Access access, CUdevice device);

typedef struct {
    RegionKind kind;
    uint64_t id;
    uint64_t address;
    uint64_t size; // as requested, to the byte
    unsigned char *bytes;
    CUdevice device;
    Access access;
    Context *context; // NULL for memory that belongs to the device
    void *source;     // the pool, the physical memory, or the module of a variable
    unsigned flags;
    bool freeing; // a stream has been told to free it
} Region;

enum {
    REGION_ALIGNMENT = 256
};

// Makes a device, managed or pinned region. NULL when memory runs out.
Region *region_allocate(RegionKind kind, uint64_t size, uint64_t alignment, Context *context);
// The same for a pool's region, which has no bytes yet.
Region *region_allocate_pooled(uint64_t size, CUdevice device, Access access);
// Adds a mapped or registered region, whose addresses and bytes the caller provides.
Region *region_adopt(Region region);
// Gives a pooled region its bytes, and takes them away.
void region_back(Region *region);
void region_unback(Region *region);
// Stops counting a pooled region against the device, ahead of its stream's freeing it.
void region_condemn(Region *region);
// No device work may be running.
void region_free(Region *region);
void region_free_all(const Context *context);

// Bytes as a fresh allocation has them, or NULL.
unsigned char *region_fresh_bytes(uint64_t size);
// Counts memory against the device's size, if it fits.
bool region_claim_device_bytes(CUdevice device, uint64_t size);
void region_return_device_bytes(CUdevice device, uint64_t size);
uint64_t region_free_device_bytes(CUdevice device);
// Addresses that nothing can dereference, or 0.
uint64_t region_reserve_addresses(uint64_t size);

Region *region_at(uint64_t address);
bool region_overlaps(uint64_t address, uint64_t size);
// Whether regions hold the whole range. Only mappings may adjoin.
bool region_covers(uint64_t address, uint64_t size);
bool region_is_on_host(const Region *region);

// What running work may reach; called without the driver's lock. A kernel passes its context, and
// sees another's device memory only as its peer. Copies pass NULL, and can.
bool region_resolve(const Context *context, uint64_t address, PtxSpan *span);
bool region_read(const Context *context, uint64_t address, void *to, uint64_t size);
bool region_write(const Context *context, uint64_t address, const void *from, uint64_t size);

// Changes what the device may do with a region, safely beside running work.
void region_set_access(Region *region, CUdevice device, CUmemAccess_flags flags);
void region_set_access_from(const void *source, CUdevice device, CUmemAccess_flags flags);

#endif
