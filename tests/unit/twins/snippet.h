// Small kernels written in PTX, for forms that nvcc does not make on demand.
#ifndef FIRSTNAN_TESTS_UNIT_TWINS_SNIPPET_H
#define FIRSTNAN_TESTS_UNIT_TWINS_SNIPPET_H

#include "tests/unit/twins/rig.h"

// The body finds its two pointers in %out and %in, and its thread's index in %i. It has %p, %h, %r,
// %f and %d, each numbered from 0 to 7.
typedef struct {
    const char *body;
    const char *before; // at module scope
    const char *target; // sm_90 if NULL
    const char *params; // mangled; (float *, const float *) if NULL
} Snippet;

char *snippet_text(Snippet snippet);
Subject *snippet_subject(Snippet snippet);

// `part` so many times, with its number in place of each `#` and the next in place of each `^`.
const char *snippet_repeat(const char *part, unsigned times);

#endif
