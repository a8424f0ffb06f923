// The memory that the program's kernels can reach. This map bounds inferred scans, so it must never
// hold an address that cannot be read. A missing address only costs coverage.
#ifndef FIRSTNAN_INJECT_PROGRAM_ALLOCATIONS_H
#define FIRSTNAN_INJECT_PROGRAM_ALLOCATIONS_H

#include <cuda.h>

#include "reports/diagnosis/observations.h"

#define EVERY_DEVICE UINT64_MAX

typedef struct {
    Extent extent;
    uint64_t devices;   // a bit for each device that can read it
    CUcontext context;  // whose destruction ends it, if any
    const void *module; // for a variable, the module or library whose unloading ends it
    size_t site;        // of the call that made it, as recorder_add_site gave it
    bool is_pinned;     // host memory
    bool is_mapping;    // a piece of virtual memory: a tensor may run on into the next
} Allocation;

static inline uint64_t device_bit(int device) {
    return device >= 0 && device < 64 ? UINT64_C(1) << device : 0;
}

// The new allocation replaces any that it overlaps.
void allocations_add(Allocation allocation);

// Removes the allocation that starts there and gives its extent, which is empty if there is none.
Extent allocations_remove(uint64_t address);
void allocations_remove_range(Extent extent);

// Removes one allocation that belongs to a context, a module or a library. Returns false when none
// is left.
bool allocations_take_owned(const void *owner, Allocation *taken);

// Finds the allocation that holds `address`. For a mapping, the extent includes the mappings that
// follow it without a gap and are readable from the same devices.
bool allocations_find(uint64_t address, Allocation *found);
uint64_t allocations_end(uint64_t address); // of that extent, or 0

// This number goes up before any answer of the functions above changes.
uint64_t allocations_revision(void);

typedef struct {
    size_t site;
    uint64_t bytes, count;
} SiteTotal;

// Lists the call sites that hold most of the device's memory, largest first, and returns their
// number.
size_t allocations_largest(CUdevice device, SiteTotal *largest, size_t capacity);

#endif
