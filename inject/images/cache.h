// A cache of byte strings on disk, which any number of threads, processes and machines may share.
// It takes no lock, and treats any failure as a miss.
#ifndef FIRSTNAN_INJECT_IMAGES_CACHE_H
#define FIRSTNAN_INJECT_IMAGES_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_DEFAULT_BYTES = 512 << 20,
    CACHE_SHARDS = 64 // each has an equal share of the size, which no entry may exceed
};

typedef struct Cache Cache;

typedef struct {
    uint64_t low, high;
} CacheKey;

// `setting` is a folder, "off", or NULL for $XDG_CACHE_HOME/firstnan or ~/.cache/firstnan. These
// never return NULL. If the folder is unusable, or another user could write to it, the cache is
// off.
Cache *cache_open(const char *setting);
Cache *cache_open_sized(const char *setting, uint64_t max_bytes);
void cache_close(Cache *cache);

bool cache_is_on(const Cache *cache);

// Returns the key to which parts are added. It depends on this library's build ID, so no other
// build shares an entry.
CacheKey cache_key(const Cache *cache);

// Parts keep their order and bounds: "ab", "c" differs from "a", "bc". A copy of a key can be
// extended on its own, so what many keys share is hashed once.
void cache_key_add(CacheKey *key, const void *bytes, size_t size);
void cache_key_add_string(CacheKey *key, const char *string);
void cache_key_add_number(CacheKey *key, uint64_t number);

// Returns the bytes, which the caller frees, or NULL.
void *cache_get(const Cache *cache, CacheKey key, size_t *size);

// Returns whether the entry was stored. It makes room by removing the least recently used entries.
bool cache_put(const Cache *cache, CacheKey key, const void *bytes, size_t size);

#endif
