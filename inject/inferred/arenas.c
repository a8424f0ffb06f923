#include "inject/inferred/arenas.h"

#include <string.h>

#include "inject/system/lock.h"

enum {
    MAX_PLACES = 1 << 14
};

typedef struct {
    uint64_t address;
    uint64_t owner; // tells its allocation from a later one at the same addresses
    uint64_t reach;
} Place;

static Lock lock;
static Place places[MAX_PLACES]; // by address
static size_t count;
static _Atomic uint64_t revision;

static size_t first_from(uint64_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (places[middle].address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void move_tail(size_t from, size_t to) {
    revision++;
    memmove(places + to, places + from, (count - from) * sizeof(Place));
    count = count - from + to;
}

static void forget_other_owners(Extent extent, uint64_t owner) {
    size_t first = first_from(extent.begin);
    if (first < count && places[first].address < extent.end && places[first].owner != owner) {
        move_tail(first_from(extent.end), first);
    }
}

// A pointer that moves at every step fills the table. It is then emptied, which only makes regions
// larger.
static void add(uint64_t address, uint64_t owner) {
    size_t at = first_from(address);
    if (at < count && places[at].address == address) {
        return;
    }
    if (count == MAX_PLACES) {
        at = count = 0;
    }
    move_tail(at, at + 1);
    places[at] = (Place){.address = address, .owner = owner};
}

// Virtual memory mappings grow and shrink at their end, and still count as the same arena.
void arenas_note(uint64_t pointer, const Allocation *allocation) {
    uint64_t owner = allocation->is_mapping ? 0 : allocation->extent.end;
    lock_take(&lock);
    forget_other_owners(allocation->extent, owner);
    if (pointer != allocation->extent.begin) {
        add(pointer, owner);
    }
    lock_release(&lock);
}

uint64_t arenas_next(uint64_t address) {
    lock_take(&lock);
    size_t at = first_from(address + 1);
    uint64_t next = at < count ? places[at].address : UINT64_MAX;
    lock_release(&lock);
    return next;
}

static uint64_t raise_reach(uint64_t pointer, uint64_t bytes) {
    uint64_t reach = 0;
    lock_take(&lock);
    size_t at = first_from(pointer);
    if (at < count && places[at].address == pointer) {
        revision += bytes > places[at].reach;
        reach = places[at].reach = places[at].reach > bytes ? places[at].reach : bytes;
    }
    lock_release(&lock);
    return reach;
}

void arenas_note_reach(uint64_t pointer, uint64_t bytes) {
    raise_reach(pointer, bytes);
}

uint64_t arenas_reach(uint64_t pointer) {
    return raise_reach(pointer, 0);
}

uint64_t arenas_revision(void) {
    return revision;
}
