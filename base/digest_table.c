#include "base/digest_table.h"

#include <math.h>
#include <stdlib.h>

void digest_table_add(DigestTable *table, uint64_t key, double value) {
    DigestEntry *figure = LIST_APPEND(&table->all);
    if (figure) {
        *figure = (DigestEntry){key, value};
    } else {
        table->failed = true;
    }
}

static int compare_keys(const void *left, const void *right) {
    const DigestEntry *a = left;
    const DigestEntry *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort_and_combine(DigestTable *table, bool adds) {
    DigestEntry *items = table->all.items;
    if (!items) {
        return;
    }
    qsort(items, table->all.count, sizeof *items, compare_keys);
    size_t last = 0;
    for (size_t i = 1; i < table->all.count; i++) {
        if (items[i].key == items[last].key) {
            items[last].value =
                adds ? items[last].value + items[i].value : fmin(items[last].value, items[i].value);
        } else {
            items[++last] = items[i];
        }
    }
    table->all.count = last + 1;
}

void digest_table_sort(DigestTable *table) {
    sort_and_combine(table, false);
}

void digest_table_sort_and_sum(DigestTable *table) {
    sort_and_combine(table, true);
}

DigestEntry *digest_table_find(const DigestTable *table, uint64_t key) {
    if (!table->all.items) {
        return NULL;
    }
    return bsearch(&(DigestEntry){.key = key}, table->all.items, table->all.count,
                   sizeof(DigestEntry), compare_keys);
}

bool digest_table_free(DigestTable *table) {
    bool was_whole = !table->failed;
    free(table->all.items);
    *table = (DigestTable){0};
    return was_whole;
}
