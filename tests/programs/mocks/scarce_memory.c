// A preload that refuses the allocation number REFUSE, from 1, of those that libfirstnan.so makes;
// with a negative number, all from that one on. Without REFUSE it prints their count at exit.
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static atomic_long allocations;

static bool is_refused(void *caller) {
    Dl_info info;
    if (!dladdr(caller, &info) || !strstr(info.dli_fname, "libfirstnan.so")) {
        return false;
    }
    const char *setting = getenv("REFUSE");
    long chosen = setting ? strtol(setting, NULL, 10) : 0, number = ++allocations;
    bool refused = chosen < 0 ? number >= -chosen : number == chosen;
    errno = refused ? ENOMEM : errno;
    return refused;
}

#define UNLESS_REFUSED(allocation) (is_refused(__builtin_return_address(0)) ? NULL : (allocation))

void *malloc(size_t size) {
    return UNLESS_REFUSED(__libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size) {
    return UNLESS_REFUSED(__libc_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size) {
    return UNLESS_REFUSED(__libc_realloc(ptr, size));
}

void *reallocarray(void *ptr, size_t nmemb, size_t size) {
    return UNLESS_REFUSED(__libc_realloc(ptr, nmemb * size));
}

char *strdup(const char *s) {
    char *copy = UNLESS_REFUSED(__libc_malloc(strlen(s) + 1));
    return copy ? memcpy(copy, s, strlen(s) + 1) : NULL;
}

__attribute__((destructor)) static void print_count(void) {
    if (!getenv("REFUSE")) {
        dprintf(STDERR_FILENO, "all allocations: %ld\n", (long)allocations);
    }
}
