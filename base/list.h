// A growable array that reports a failed allocation instead of ending the process, since it also
// lives inside other people's programs. A zeroed list is empty.
#ifndef FIRSTNAN_BASE_LIST_H
#define FIRSTNAN_BASE_LIST_H

#include <stddef.h>

#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        __typeof__(Type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

// Appends a zeroed item and returns its address, or NULL when memory runs out. Items may move.
#define LIST_APPEND(list)                                                                          \
    ((__typeof__((list)->items))list_append(&(list)->items, &(list)->count, &(list)->capacity,     \
                                            sizeof(__typeof__(*(list)->items))))

void *list_append(void *items_field, size_t *count, size_t *capacity, size_t item_size);

#endif
