// Updates the launch's totals in global memory. Atomics on one address take turns, so a thread
// reads a word before it changes it, and those of a warp that come together send one of them.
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

// Each makes the word at least the value, with at most one atomic for each thread, or each warp.
void tally_raise(Emitter *emitter, TallyRaise raise);
void tally_raise_by_warp(Emitter *emitter, TallyRaise raise);

// The same with one for the block, all of whose threads must come here or end. It can be written
// once in a kernel.
void tally_raise_by_block(Emitter *emitter, const TallyRaise *raises, size_t count);

// On 32 bits.
void tally_set_bits(Emitter *emitter, TallyWord word, const char *bits);

// Adds 32 bits to 64. Threads with equal `key`s must have the same word and amount.
void tally_add(Emitter *emitter, TallyWord word, const char *amount, const char *key);

#endif
