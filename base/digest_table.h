// Numbers filed under digests: add them all, sort once, then look them up.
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

// Keeps only the least value under each key.
void digest_table_sort(DigestTable *table);

// Keeps their sum instead.
void digest_table_sort_and_sum(DigestTable *table);

// NULL when there is none.
DigestEntry *digest_table_find(const DigestTable *table, uint64_t key);

// False if memory ever ran out.
bool digest_table_free(DigestTable *table);

#endif
