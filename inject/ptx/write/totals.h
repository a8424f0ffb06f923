// What a thread gathers in registers while it runs one function, and hands in as it leaves.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H
#define FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H

#include "inject/ptx/write/words.h"
#include "kernels/probe.h"

// A peak is a magnitude moved to the top of its word, so that the sign has fallen off. Any bits
// may follow it. Peaks of one format compare as their magnitudes do.
typedef struct {
    Width width;
    unsigned bits;      // of the word
    unsigned spare;     // bits below the magnitude
    uint64_t nonfinite; // the lowest peak that is
} PeakLayout;

PeakLayout peak_layout(FloatFormat format);

// The names are NULL for operands that the function does not touch.
typedef struct {
    const char *peaks[PROBE_MAX_OUTPUTS]; // the largest finite one stored
    FloatFormat formats[PROBE_MAX_OUTPUTS];
    const char *taints[PROBE_MAX_INPUTS]; // 0 until something non-finite is loaded
} Totals;

// These declare and clear the operand's register, unless that has been done.
void totals_add_output(Emitter *emitter, Totals *totals, uint32_t output, FloatFormat format);
void totals_add_input(Emitter *emitter, Totals *totals, uint32_t input);

// Adds to a taint. `is_mixed` says that it also takes other formats.
void totals_fold_load(Emitter *emitter, const char *taint, const Words *words, const char *guard,
                      bool is_mixed);

void totals_hand_in(Emitter *emitter, const Totals *totals);

static inline size_t tally_offset(uint32_t output, size_t member) {
    return offsetof(ProbeTally, outputs) + output * sizeof(ProbeOutput) + member;
}

// Raises the tally's word of so many bits at `offset` to `value`. It reads the word first, since
// most values are no larger and atomics on one address take turns.
void tally_raise(Emitter *emitter, const char *tally, size_t offset, const char *value,
                 Width width);

#endif
