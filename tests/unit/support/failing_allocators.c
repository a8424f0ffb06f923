#include "tests/unit/support/failing_allocators.h"

#include <stddef.h>

static long successes_left = -1;

void allocation_fail_after(long successes) {
    successes_left = successes;
}

bool allocation_did_fail(void) {
    bool failed = successes_left < 0;
    successes_left = -1;
    return failed;
}

#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        return successes_left >= 0 && successes_left-- == 0 ? NULL : __real_##name arguments;      \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *old, size_t size), (old, size))
WRAP(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t length), (text, length))
