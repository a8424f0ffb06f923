// uthash, set up for life in another program: include this instead.
#ifndef FIRSTNAN_INJECT_SYSTEM_HASH_TABLE_H
#define FIRSTNAN_INJECT_SYSTEM_HASH_TABLE_H

#include <stddef.h>

unsigned hash_bytes(const void *bytes, size_t size);

#define HASH_NONFATAL_OOM 1 // or a failed allocation would end the program
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_bytes(key, size))
#include <uthash.h>

#endif
