// In an arena, a region that ends with its allocation holds many other tensors. This cuts it down
// from what earlier launches of the same kind changed. docs/scans.md gives the rules.
#ifndef FIRSTNAN_INJECT_PROGRAM_NARROWING_H
#define FIRSTNAN_INJECT_PROGRAM_NARROWING_H

#include "inject/op.h"
#include "inject/program/kernels.h"

enum {
    NARROWING_WARM_UP = 2, // launches that are measured before any is narrowed
    NARROWING_PERIOD = 64  // one launch in so many is scanned in full, and measured again
};

// Shortens an inferred op's outputs and sets its `narrowed`, or leaves them and sets its
// `measure_key`, or does neither. Not for a launch that joins a graph, since that would never be
// scanned in full again.
void narrow_op(Op *op, const Kernel *kernel, Arguments arguments, uint64_t threads);

// While this stays the same, launches of one kind get the same regions, unless they are measured.
uint64_t narrowing_revision(void);

// In place of narrow_op, for a launch that differs from an earlier one at most in arguments
// narrower than a pointer. False, and not counted, if it is of another kind or is to be measured.
bool narrowing_repeat(const Narrowed *earlier, const Kernel *kernel, Arguments arguments);

// What a measured launch changed: for each output, so many of the scan's stretches.
void narrowing_learn(uint64_t measure_key, const Operand *outputs, const uint8_t *stretches,
                     size_t count);

#endif
