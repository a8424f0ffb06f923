// An entry is one file, named by its key: a checksum, then the bytes. It is written under another
// name and renamed. The checksum catches what a crash or a network file system may still do to it.
#include "inject/images/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#ifndef __clang_analyzer__ // which would report on xxHash's own code
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

#include "inject/images/cache_folder.h"
#include "inject/images/image_bytes.h"
#include "inject/system/call_stack.h"

struct Cache {
    char *folder; // NULL when it is off
    uint64_t shard_bytes;
    CacheKey build;
};

typedef CacheKey Checksum;

static Cache cache_off;

static CacheKey hash(const void *bytes, size_t size) {
    XXH128_hash_t result = XXH3_128bits(bytes, size);
    return (CacheKey){result.low64, result.high64};
}

void cache_key_add(CacheKey *key, const void *bytes, size_t size) {
    CacheKey chain[] = {*key, {.low = size}, hash(bytes, size)};
    *key = hash(chain, sizeof chain);
}

void cache_key_add_string(CacheKey *key, const char *string) {
    cache_key_add(key, string, strlen(string));
}

void cache_key_add_number(CacheKey *key, uint64_t number) {
    cache_key_add(key, &number, sizeof number);
}

CacheKey cache_key(const Cache *cache) {
    return cache->build;
}

static bool add_own_build_id(CacheKey *key) {
    Stack place = {0};
    bool found = call_stack_describe(&(CallStack){.depth = 1, .addresses = {&cache_off}}, &place) &&
                 place.items[0].build_id;
    if (found) {
        cache_key_add_string(key, place.items[0].build_id);
    }
    stack_free(&place);
    return found;
}

Cache *cache_open_sized(const char *setting, uint64_t max_bytes) {
    Cache *cache = calloc(1, sizeof *cache);
    if (!cache) {
        return &cache_off;
    }
    cache->shard_bytes = max_bytes / CACHE_SHARDS;
    if (add_own_build_id(&cache->build)) {
        cache->folder = cache_folder_prepare(setting);
    }
    return cache;
}

Cache *cache_open(const char *setting) {
    return cache_open_sized(setting, CACHE_DEFAULT_BYTES);
}

void cache_close(Cache *cache) {
    if (cache != &cache_off) {
        free(cache->folder);
        free(cache);
    }
}

bool cache_is_on(const Cache *cache) {
    return cache->folder != NULL;
}

// The checksum covers the key too, so an entry is valid only under its own name.
static Checksum checksum_of(CacheKey key, const void *bytes, size_t size) {
    cache_key_add(&key, bytes, size);
    return key;
}

static int open_shard(const Cache *cache, CacheKey key, bool create) {
    return cache->folder ? cache_folder_open_shard(cache->folder, key.low % CACHE_SHARDS, create)
                         : -1;
}

static void name_entry(CacheKey key, char name[CACHE_NAME_BYTES]) {
    snprintf(name, CACHE_NAME_BYTES, CACHE_FILE_PREFIX "%016" PRIx64 "%016" PRIx64, key.high,
             key.low);
}

static void *read_entry(const ImageBytes *file, CacheKey key, size_t *size) {
    Checksum stored;
    if (!image_bytes_read(file, 0, &stored, sizeof stored)) {
        return NULL;
    }
    *size = file->size - sizeof stored;
    void *bytes = malloc(*size + 1); // never malloc(0), whose NULL would read as a miss
    if (bytes && image_bytes_read(file, sizeof stored, bytes, *size)) {
        Checksum actual = checksum_of(key, bytes, *size);
        if (actual.low == stored.low && actual.high == stored.high) {
            return bytes;
        }
    }
    free(bytes);
    return NULL;
}

void *cache_get(const Cache *cache, CacheKey key, size_t *size) {
    int shard = open_shard(cache, key, false);
    if (shard < 0) {
        return NULL;
    }
    char name[CACHE_NAME_BYTES];
    name_entry(key, name);
    struct stat status;
    int descriptor = cache_folder_open_file(shard, name, &status);
    close(shard);
    if (descriptor < 0) {
        return NULL;
    }
    ImageBytes file = {.kind = BYTES_IN_FILE, .size = status.st_size, .descriptor = descriptor};
    void *bytes = file.size <= cache->shard_bytes ? read_entry(&file, key, size) : NULL;
    if (bytes) {
        futimens(descriptor, NULL); // marks it as used, where access times are often not kept
    }
    close(descriptor);
    return bytes;
}

// Ranks on different machines may share a thread ID, so the time is mixed in. Should two names
// still agree, O_EXCL makes one of the writers give up.
static void name_temporary(CacheKey key, char name[CACHE_NAME_BYTES]) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    cache_key_add(&key, &now, sizeof now);
    cache_key_add_number(&key, (uint64_t)gettid());
    snprintf(name, CACHE_NAME_BYTES, CACHE_FILE_PREFIX "%016" PRIx64 ".tmp", key.low);
}

static bool write_entry(int shard, const char *name, CacheKey key, const void *bytes, size_t size) {
    char temporary[CACHE_NAME_BYTES];
    name_temporary(key, temporary);
    int descriptor =
        openat(shard, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        return false;
    }
    Checksum checksum = checksum_of(key, bytes, size);
    struct iovec parts[] = {{&checksum, sizeof checksum}, {(void *)bytes, size}};
    bool written = writev(descriptor, parts, 2) == (ssize_t)(sizeof checksum + size);
    if (close(descriptor) == 0 && written && renameat(shard, temporary, shard, name) == 0) {
        return true;
    }
    unlinkat(shard, temporary, 0);
    return false;
}

// Writing past `ulimit -f` would end the program with SIGXFSZ.
static bool fits(const Cache *cache, uint64_t file_size) {
    struct rlimit limit;
    return file_size <= cache->shard_bytes && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           file_size <= limit.rlim_cur;
}

bool cache_put(const Cache *cache, CacheKey key, const void *bytes, size_t size) {
    int shard = fits(cache, sizeof(Checksum) + size) ? open_shard(cache, key, true) : -1;
    if (shard < 0) {
        return false;
    }
    char name[CACHE_NAME_BYTES];
    name_entry(key, name);
    bool stored = write_entry(shard, name, key, bytes, size);
    cache_folder_trim(shard, cache->shard_bytes, name);
    close(shard);
    return stored;
}
