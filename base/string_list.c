#include "base/string_list.h"

#include <stdlib.h>
#include <string.h>

bool string_copy(char **copy, const char *text) {
    *copy = text ? strdup(text) : NULL;
    return *copy || !text;
}

bool strings_add(Strings *strings, const char *text) {
    char *copy = strdup(text);
    char **slot = copy ? LIST_APPEND(strings) : NULL;
    if (!slot) {
        free(copy);
        return false;
    }
    *slot = copy;
    return true;
}

void strings_remove_starting(Strings *strings, const char *prefix) {
    size_t kept = 0;
    for (size_t i = 0; i < strings->count; i++) {
        if (strings->items[i] && strncmp(strings->items[i], prefix, strlen(prefix)) == 0) {
            free(strings->items[i]);
        } else {
            strings->items[kept++] = strings->items[i];
        }
    }
    strings->count = kept;
}

void strings_free(Strings *strings) {
    for (size_t i = 0; i < strings->count; i++) {
        free(strings->items[i]);
    }
    free(strings->items);
    *strings = (Strings){0};
}
