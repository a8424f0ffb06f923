// Runs a few instructions on many operands, and compares each result with the CPU's.
#ifndef FIRSTNAN_TESTS_PTX_SNIPPET_H
#define FIRSTNAN_TESTS_PTX_SNIPPET_H

#include "tests/unit/ptx_interpreter/rig.h"

#include <inttypes.h>

// A snippet reads xa, xb and xc (64 bits), ra, rb and rc (32), or ha, hb and hc (16), and leaves
// its result in xd, rd or hd.
typedef struct {
    uint64_t a;
    uint64_t b;
    uint64_t c;
    uint64_t result;
} Sample;

typedef struct {
    Sample *items;
    size_t count;
} Samples;

// `draw` gets the sample's index.
Samples snippet_draw(size_t count, uint64_t (*draw)(size_t index));
void snippet_run(const char *snippet, Samples samples);
void snippet_compare(const char *snippet, const Sample *sample, uint64_t expected);

typedef struct {
    const char *snippet;
    Sample sample;
} Example;

void snippet_check_examples(const Example *examples, size_t count);

// `expected` is an expression in a, b and c, which have the type `Operand`.
#define CHECK_SNIPPET(samples, snippet, Operand, Result, expected)                                 \
    do {                                                                                           \
        snippet_run(snippet, samples);                                                             \
        for (const Sample *at = (samples).items; at < (samples).items + (samples).count; at++) {   \
            Operand a = (Operand)at->a, b = (Operand)at->b, c = (Operand)at->c;                    \
            (void)a, (void)b, (void)c;                                                             \
            snippet_compare(snippet, at, (Result)(expected));                                      \
        }                                                                                          \
    } while (0)

#endif
