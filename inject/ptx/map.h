// Finds a pointer by a name and a number. It is a trie on the key's hash, so it never moves or
// frees an entry, and no choice of keys makes a look-up slow.
#ifndef FIRSTNAN_INJECT_PTX_MAP_H
#define FIRSTNAN_INJECT_PTX_MAP_H

#include <stdint.h>

#include "inject/ptx/job.h"
#include "inject/ptx/slice.h"

#define NO_NAME ((Slice){"", 0})

typedef struct MapEntry MapEntry;

// A zeroed Map is empty.
typedef struct {
    MapEntry *root;
} Map;

void *map_find(const Map *map, Slice name, uint64_t number);

// Returns the address of the key's value. A new key's value is NULL, and its name must outlive the
// map.
void **map_slot(Job *job, Map *map, Slice name, uint64_t number);

#endif
