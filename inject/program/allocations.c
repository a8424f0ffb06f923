// The map is a sorted array, since launches look addresses up far more often than the program
// allocates.
#include "inject/program/allocations.h"

#include <stdlib.h>
#include <string.h>

#include "inject/system/lock.h"

enum {
    HINT_BITS = 10
};

static Lock lock;
static LIST(Allocation) all;
static _Atomic uint64_t revision;

static size_t first_ending_after(uint64_t address) {
    size_t low = 0;
    size_t high = all.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all.items[middle].extent.end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void insert(Allocation allocation) {
    size_t at = first_ending_after(allocation.extent.begin);
    if (allocation.extent.begin < allocation.extent.end && LIST_APPEND(&all)) {
        memmove(&all.items[at + 1], &all.items[at], (all.count - 1 - at) * sizeof allocation);
        all.items[at] = allocation;
    }
}

// Part of a mapping can be unmapped. Any other allocation that is overlapped is wholly gone.
static void remove_range(Extent extent) {
    revision++;
    for (;;) {
        size_t at = first_ending_after(extent.begin);
        if (at == all.count || !extents_overlap(all.items[at].extent, extent)) {
            return;
        }
        Allocation before = all.items[at];
        Allocation after = before;
        all.count--;
        memmove(&all.items[at], &all.items[at + 1], (all.count - at) * sizeof before);
        if (before.is_mapping) {
            before.extent.end = extent.begin;
            after.extent.begin = extent.end;
            insert(before);
            insert(after);
        }
    }
}

void allocations_add(Allocation allocation) {
    lock_take(&lock);
    remove_range(allocation.extent);
    insert(allocation);
    lock_release(&lock);
}

Extent allocations_remove(uint64_t address) {
    Extent extent = {0};
    lock_take(&lock);
    size_t at = first_ending_after(address);
    if (at < all.count && all.items[at].extent.begin == address) {
        extent = all.items[at].extent;
        remove_range(extent);
    }
    lock_release(&lock);
    return extent;
}

void allocations_remove_range(Extent extent) {
    lock_take(&lock);
    remove_range(extent);
    lock_release(&lock);
}

// The search starts at the end of the array, so that a removal has little to move.
bool allocations_take_owned(const void *owner, Allocation *taken) {
    bool found = false;
    lock_take(&lock);
    for (size_t i = all.count; owner && !found && i-- > 0;) {
        found = all.items[i].context == owner || all.items[i].module == owner;
        if (found) {
            *taken = all.items[i];
            remove_range(taken->extent);
        }
    }
    lock_release(&lock);
    return found;
}

static bool holds_at(size_t at, uint64_t address) {
    return at < all.count && all.items[at].extent.begin <= address &&
           address < all.items[at].extent.end;
}

// The same addresses come at every step, so where one was last found is tried first.
static const Allocation *holder_of(uint64_t address) {
    static uint32_t last_found[1 << HINT_BITS];
    uint32_t *hint = &last_found[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HINT_BITS)];
    if (holds_at(*hint, address)) {
        return &all.items[*hint];
    }
    *hint = first_ending_after(address);
    return holds_at(*hint, address) ? &all.items[*hint] : NULL;
}

static uint64_t reach_of(const Allocation *first) {
    const Allocation *last = first;
    while (first->is_mapping && last + 1 < all.items + all.count && last[1].is_mapping &&
           last[1].extent.begin == last->extent.end && (first->devices & ~last[1].devices) == 0) {
        last++;
    }
    return last->extent.end;
}

bool allocations_find(uint64_t address, Allocation *found) {
    lock_take(&lock);
    const Allocation *holder = holder_of(address);
    if (holder) {
        *found = *holder;
        found->extent.end = reach_of(holder);
    }
    lock_release(&lock);
    return holder != NULL;
}

uint64_t allocations_end(uint64_t address) {
    lock_take(&lock);
    const Allocation *holder = holder_of(address);
    uint64_t end = holder ? reach_of(holder) : 0;
    lock_release(&lock);
    return end;
}

uint64_t allocations_revision(void) {
    return revision;
}

static int compare_bytes(const void *a, const void *b) {
    uint64_t first = ((const SiteTotal *)a)->bytes;
    uint64_t second = ((const SiteTotal *)b)->bytes;
    return (first < second) - (first > second);
}

// Sites are numbered from 1 without gaps, so their totals make an array.
size_t allocations_largest(CUdevice device, SiteTotal *largest, size_t capacity) {
    lock_take(&lock);
    size_t sites = 1;
    for (size_t i = 0; i < all.count; i++) {
        sites = all.items[i].site < sites ? sites : all.items[i].site + 1;
    }
    SiteTotal *totals = calloc(sites, sizeof *totals);
    for (size_t i = 0; totals && i < all.count; i++) {
        const Allocation *held = &all.items[i];
        if (held->site && !held->is_pinned && held->devices & device_bit(device)) {
            totals[held->site].site = held->site;
            totals[held->site].bytes += held->extent.end - held->extent.begin;
            totals[held->site].count++;
        }
    }
    lock_release(&lock);
    if (!totals) {
        return 0;
    }
    qsort(totals, sites, sizeof *totals, compare_bytes);
    size_t count = 0;
    for (; count < capacity && count < sites && totals[count].count > 0; count++) {
        largest[count] = totals[count];
    }
    free(totals);
    return count;
}
