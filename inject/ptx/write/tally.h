// Writes the code that updates the launch's tally in global memory. Atomics on one address are
// serialised. So a thread reads a word before it changes it, and threads of a warp that arrive
// together send one atomic between them.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_TALLY_H
#define FIRSTNAN_INJECT_PTX_WRITE_TALLY_H

#include "inject/ptx/write/emitter.h"
#include "kernels/probe.h"

typedef struct {
    const char *base; // a register
    size_t offset;
} TallyWord;

static inline TallyWord tally_word(const char *tally, uint32_t output, size_t member) {
    return (TallyWord){tally,
                       offsetof(ProbeTally, outputs) + output * sizeof(ProbeOutput) + member};
}

static inline TallyWord tally_peak(const char *tally, uint32_t output, Width width) {
    return width == WIDTH_64
               ? tally_word(tally, output, offsetof(ProbeOutput, peak))
               : (TallyWord){tally, offsetof(ProbeTally, peaks) + output * sizeof(uint32_t)};
}

typedef struct {
    TallyWord word;
    const char *value;
    Width width;
} TallyRaise;

// These raise the word to at least the value. The first makes at most one atomic for each thread,
// and the second at most one for each warp.
void tally_raise(Emitter *emitter, TallyRaise raise);
void tally_raise_by_warp(Emitter *emitter, TallyRaise raise);

// This makes at most one atomic for each block. All the block's threads must reach the code or end,
// and it can be written only once in a kernel.
void tally_raise_by_block(Emitter *emitter, const TallyRaise *raises, size_t count);

// The word has 32 bits.
void tally_set_bits(Emitter *emitter, TallyWord word, const char *bits);

// Adds a 32-bit amount to a 64-bit word. Threads with equal `key`s must have the same word and
// amount.
void tally_add(Emitter *emitter, TallyWord word, const char *amount, const char *key);

#endif
