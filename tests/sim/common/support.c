// Messages, allocation and random numbers for the simulated libraries.
#include "tests/sim/common/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *format_list(const char *format, va_list arguments) {
    char *text = NULL;
    return sim_must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void sim_complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    fprintf(stderr, "firstnan simulator: %s\n", text);
    free(text);
}

char *sim_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *sim_must(void *allocation) {
    if (!allocation) {
        fputs("firstnan simulator: the host is out of memory\n", stderr);
        abort();
    }
    return allocation;
}

void *sim_alloc(size_t size) {
    return sim_must(calloc(1, size ? size : 1));
}

void *sim_clone(const void *bytes, size_t size) {
    void *clone = sim_alloc(size);
    return size ? memcpy(clone, bytes, size) : clone;
}

// SplitMix64's mixing function.
static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint64_t sim_random(uint64_t seed, uint64_t position) {
    return mix(mix(seed) + (position + 1) * 0x9e3779b97f4a7c15);
}
