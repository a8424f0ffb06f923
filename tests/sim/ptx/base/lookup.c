// uthash, with its memory taken from the caller's arena.
#include "tests/sim/ptx/base/lookup.h"

#define uthash_malloc(size) arena_allocate(arena, size)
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

void lookup_add(Lookup **table, Arena *arena, Text key, void *value) {
    Lookup *entry = ARENA_NEW(arena, Lookup, 1);
    const char *kept = arena_copy(arena, key.start, key.length);
    entry->value = value;
    HASH_ADD_KEYPTR(hh, *table, kept, key.length, entry);
}
