// A table of numbers with digests as keys. Add them all, sort once, and then look them up.
#ifndef FIRSTNAN_BASE_DIGEST_TABLE_H
#define FIRSTNAN_BASE_DIGEST_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

typedef struct {
    uint64_t key;
    double value;
} DigestEntry;

typedef struct {
    LIST(DigestEntry) all;
    bool failed; // memory ran out
} DigestTable;

void digest_table_add(DigestTable *table, uint64_t key, double value);

// Sorts the table, and keeps only the least value of each key.
void digest_table_sort(DigestTable *table);

// Sorts the table, and keeps the sum of each key's values.
void digest_table_sort_and_sum(DigestTable *table);

// Returns NULL if the table lacks the key.
DigestEntry *digest_table_find(const DigestTable *table, uint64_t key);

// Returns false if the table ever ran out of memory.
bool digest_table_free(DigestTable *table);

#endif
