// uthash, set up for life in another program: include this instead.
#ifndef FIRSTNAN_INJECT_SYSTEM_HASH_TABLE_H
#define FIRSTNAN_INJECT_SYSTEM_HASH_TABLE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

unsigned hash_bytes(const void *bytes, size_t size);

// Most keys are a handle or two.
static inline unsigned hash_key(const void *key, size_t size) {
    uint64_t words[2] = {0};
    if (size > sizeof words) {
        return hash_bytes(key, size);
    }
    memcpy(words, key, size);
    return (words[0] * UINT64_C(0x9e3779b97f4a7c15) ^ words[1] * UINT64_C(0xc2b2ae3d27d4eb4f)) >>
           32;
}

#define HASH_NONFATAL_OOM 1 // or a failed allocation would end the program
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_key(key, size))
#include <uthash.h>

#endif
