// In an arena, a region that runs to the end of its allocation covers many other tensors. Trimming
// shortens it, by what earlier launches of the same kind changed. docs/internals/scans.md gives the
// rules.
#ifndef FIRSTNAN_INJECT_INFERRED_TRIMMING_H
#define FIRSTNAN_INJECT_INFERRED_TRIMMING_H

#include "inject/program/kernels.h"
#include "inject/program/op.h"

enum {
    TRIMMING_WARM_UP = 2, // launches that are measured before any is trimmed
    TRIMMING_PERIOD = 64  // one launch in so many is scanned in full, and measured again
};

// What was done with one launch. Every field is 0 if its outputs lie in no arena.
typedef struct __attribute__((may_alias)) {
    uint64_t measure_key; // set if it is scanned in full, to measure what it changes
    uint64_t kind;        // set if it was trimmed, as are these two:
    uint64_t base, longest;
} Trimming;

// Shortens the op's outputs, unless this launch is to be measured.
Trimming trim_outputs(Op *op, const Kernel *kernel, Arguments arguments, uint64_t threads);

// While this stays the same, launches of one kind get the same regions, unless they are measured.
uint64_t trimming_revision(void);

// Takes the place of trim_outputs for a launch that differs from an earlier one only in arguments
// smaller than a pointer. Returns false, without counting the launch, if it is of another kind or
// is due to be measured.
bool trimming_repeat(const Trimming *earlier, const Kernel *kernel, Arguments arguments);

// Notes what a measured launch changed, as a number of the scan's stretches for each output.
void trimming_learn(uint64_t measure_key, const Operand *outputs, const uint8_t *stretches,
                    size_t count);

#endif
