// A sorted array: launches look addresses up far more often than the program allocates.
#include "inject/program/allocations.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    HINT_BITS = 10
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(Allocation) all;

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
    pthread_mutex_lock(&lock);
    remove_range(allocation.extent);
    insert(allocation);
    pthread_mutex_unlock(&lock);
}

Extent allocations_remove(uint64_t address) {
    Extent extent = {0};
    pthread_mutex_lock(&lock);
    size_t at = first_ending_after(address);
    if (at < all.count && all.items[at].extent.begin == address) {
        extent = all.items[at].extent;
        remove_range(extent);
    }
    pthread_mutex_unlock(&lock);
    return extent;
}

void allocations_remove_range(Extent extent) {
    pthread_mutex_lock(&lock);
    remove_range(extent);
    pthread_mutex_unlock(&lock);
}

// From the top down, which leaves little to move.
bool allocations_take_owned(const void *owner, Allocation *taken) {
    bool found = false;
    pthread_mutex_lock(&lock);
    for (size_t i = all.count; owner && !found && i-- > 0;) {
        found = all.items[i].context == owner || all.items[i].module == owner;
        if (found) {
            *taken = all.items[i];
            remove_range(taken->extent);
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static bool continues(const Allocation *first, const Allocation *next) {
    return first->is_mapping && next->is_mapping && first->extent.end == next->extent.begin &&
           (first->devices & ~next->devices) == 0;
}

static bool holds_at(size_t at, uint64_t address) {
    return at < all.count && all.items[at].extent.begin <= address &&
           address < all.items[at].extent.end;
}

// The same addresses come at every step, so where one was last found is tried first.
bool allocations_find(uint64_t address, Allocation *found) {
    static uint32_t last_found[1 << HINT_BITS];
    uint32_t *hint = &last_found[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HINT_BITS)];
    pthread_mutex_lock(&lock);
    size_t at = *hint;
    bool holds = holds_at(at, address);
    if (!holds) {
        *hint = at = first_ending_after(address);
        holds = holds_at(at, address);
    }
    if (holds) {
        *found = all.items[at];
        while (++at < all.count && continues(found, &all.items[at])) {
            found->extent.end = all.items[at].extent.end;
        }
    }
    pthread_mutex_unlock(&lock);
    return holds;
}

static int compare_bytes(const void *a, const void *b) {
    uint64_t first = ((const SiteTotal *)a)->bytes;
    uint64_t second = ((const SiteTotal *)b)->bytes;
    return (first < second) - (first > second);
}

// Sites are numbered from 1 without gaps, so their totals make an array.
size_t allocations_largest(CUdevice device, SiteTotal *largest, size_t capacity) {
    pthread_mutex_lock(&lock);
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
    pthread_mutex_unlock(&lock);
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
