#include "inject/system/interned.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "inject/system/lock.h"

static Lock lock;
static void *tree;

static int compare(const void *a, const void *b) {
    return strcmp(a, b);
}

// Takes over `string`.
static const char *intern(char *string, bool *is_new) {
    lock_take(&lock);
    char **node = string ? tsearch(string, &tree, compare) : NULL;
    const char *kept = node ? *node : "firstnan ran out of host memory";
    lock_release(&lock);
    *is_new = kept == string;
    if (!*is_new) {
        free(string);
    }
    return kept;
}

const char *interned_format(const char *format, ...) {
    bool is_new;
    va_list arguments;
    va_start(arguments, format);
    const char *kept = intern(text_vformat(format, arguments), &is_new);
    va_end(arguments);
    return kept;
}

const char *interned_format_once(const char *format, ...) {
    bool is_new;
    va_list arguments;
    va_start(arguments, format);
    const char *kept = intern(text_vformat(format, arguments), &is_new);
    va_end(arguments);
    return is_new ? kept : NULL;
}
