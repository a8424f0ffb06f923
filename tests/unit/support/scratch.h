// Gives a test an empty folder to work in, and a shell. Each test is a process of its own, so
// nothing that these functions return needs freeing.
#ifndef FIRSTNAN_TESTS_UNIT_SUPPORT_SCRATCH_H
#define FIRSTNAN_TESTS_UNIT_SUPPORT_SCRATCH_H

#include <criterion/criterion.h>

#include "base/text.h"

typedef struct {
    int status; // -1 after a signal
    int signal; // 0 when none
    bool dumped_core;
    const char *out;
    const char *err;
} Outcome;

// A suite's `.init` and `.fini`.
void scratch_enter(void);
void scratch_leave(void);

// Runs a script with sh. Start it with `exec` to see a program's own signal.
Outcome shell(const char *format, ...) PRINTF_LIKE(1, 2);

// Gives a test's child process the signal state of a fresh login, whatever started the tests.
void reset_signals(void);

const char *contents_of(const char *path);

void assert_equal(const char *actual, const char *expected);
void assert_contains(const char *whole, const char *part);

#endif
