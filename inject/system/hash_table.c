#include "inject/system/hash_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

unsigned hash_bytes(const void *bytes, size_t size) {
    return (unsigned)XXH3_64bits(bytes, size);
}
