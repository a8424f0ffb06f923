#include "base/list.h"

#include <stdlib.h>
#include <string.h>

void *list_append(void *items_field, size_t *count, size_t *capacity, size_t item_size) {
    char *items;
    memcpy(&items, items_field, sizeof items);
    if (*count == *capacity) {
        size_t larger = *capacity ? 2 * *capacity : 2;
        items = reallocarray(items, larger, item_size);
        if (!items) {
            return NULL;
        }
        memcpy(items_field, &items, sizeof items);
        *capacity = larger;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}
