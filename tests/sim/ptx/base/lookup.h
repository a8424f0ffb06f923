// A hash table that lives in a bump allocator. An empty one is a null pointer.
#ifndef FIRSTNAN_SIM_PTX_LOOKUP_H
#define FIRSTNAN_SIM_PTX_LOOKUP_H

#include "tests/sim/ptx/base/bump_allocator.h"
#include "tests/sim/ptx/base/text.h"

#include <stdint.h>

typedef struct Lookup Lookup;

// NULL when the key is absent.
void *lookup_find(const Lookup *table, Text key);

// Copies the key, which must be new.
void lookup_add(Lookup **table, BumpAllocator *allocator, Text key, void *value);

static inline Text lookup_number_key(const uint64_t *number) {
    return (Text){(const char *)number, sizeof *number};
}

#endif
