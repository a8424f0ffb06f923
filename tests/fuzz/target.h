// What a fuzz target gives to libFuzzer, or to driver.c.
#ifndef FIRSTNAN_TESTS_FUZZ_TARGET_H
#define FIRSTNAN_TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// How many inputs were accepted. A run in which none or all were has tested little.
extern size_t fuzz_accepted;

// Unlike assert, this is on in every build.
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#endif
