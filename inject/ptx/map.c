#include "inject/ptx/map.h"

enum {
    BITS_PER_LEVEL = 2,
    MAX_LEVELS = 64 / BITS_PER_LEVEL
};

struct MapEntry {
    MapEntry *children[1 << BITS_PER_LEVEL];
    Slice name;
    uint64_t number;
    void *value;
};

static uint64_t mix(uint64_t hash, uint64_t item) {
    hash = (hash ^ item) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

// Returns the link at which the key is or would be, or NULL if too many keys share its hash.
static MapEntry **find_link(MapEntry **link, Slice name, uint64_t number) {
    uint64_t hash = mix(mix(0, number), name.length);
    for (size_t i = 0; i < name.length; i++) {
        hash = mix(hash, (unsigned char)name.start[i]);
    }
    for (int level = 0; level < MAX_LEVELS; level++, hash <<= BITS_PER_LEVEL) {
        if (!*link || ((*link)->number == number && slice_equals((*link)->name, name))) {
            return link;
        }
        link = &(*link)->children[hash >> (64 - BITS_PER_LEVEL)];
    }
    return NULL;
}

void *map_find(const Map *map, Slice name, uint64_t number) {
    MapEntry *root = map->root;
    MapEntry **link = find_link(&root, name, number);
    return link && *link ? (*link)->value : NULL;
}

void **map_slot(Job *job, Map *map, Slice name, uint64_t number) {
    MapEntry **link = find_link(&map->root, name, number);
    if (!link) {
        job_refuse(job, "too many names in its PTX collide");
    }
    if (!*link) {
        *link = JOB_NEW(job, MapEntry, 1);
        **link = (MapEntry){.name = name, .number = number};
    }
    return &(*link)->value;
}
