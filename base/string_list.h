// Owned strings, any of which may be NULL, and lists of them.
#ifndef FIRSTNAN_BASE_STRING_LIST_H
#define FIRSTNAN_BASE_STRING_LIST_H

#include <stdbool.h>

#include "base/list.h"

typedef LIST(char *) Strings;

// These functions return false when they run out of memory.
bool string_copy(char **copy, const char *text);
bool strings_add(Strings *strings, const char *text);

void strings_remove_starting(Strings *strings, const char *prefix);
void strings_free(Strings *strings);

#endif
