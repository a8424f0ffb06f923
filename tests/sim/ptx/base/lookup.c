// uthash, with its memory taken from the caller's allocator.
#include "tests/sim/ptx/base/lookup.h"

#define uthash_malloc(size) bump_allocate(allocator, size)
#define uthash_free(pointer, size) ((void)0)
#define HASH_FUNCTION(key, length, hash) HASH_FNV(key, length, hash)
#include <uthash.h>

struct Lookup {
    void *value;
    UT_hash_handle hh;
};

void *lookup_find(const Lookup *table, Text key) {
    Lookup *entry = NULL;
    HASH_FIND(hh, table, key.start, key.length, entry);
    return entry ? entry->value : NULL;
}

void lookup_add(Lookup **table, BumpAllocator *allocator, Text key, void *value) {
    Lookup *entry = BUMP_NEW(allocator, Lookup, 1);
    const char *kept = bump_copy(allocator, key.start, key.length);
    entry->value = value;
    HASH_ADD_KEYPTR(hh, *table, kept, key.length, entry);
}
