// What a thread gathers in registers while it runs one function, and hands in as it leaves.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H
#define FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H

#include "inject/ptx/write/taints.h"
#include "inject/ptx/write/tally.h"

// The names are NULL for operands that the function does not touch.
typedef struct {
    const char *peaks[PROBE_MAX_OUTPUTS]; // the largest finite one stored
    FloatFormat formats[PROBE_MAX_OUTPUTS];
    Taint taints[PROBE_MAX_INPUTS];
} Totals;

// These declare and clear the operand's register, unless that has been done.
void totals_add_output(Emitter *emitter, Totals *totals, uint32_t output, FloatFormat format);
void totals_add_input(Emitter *emitter, Totals *totals, uint32_t input, FloatFormat format,
                      bool is_mixed);

// Joins to `*any`, as emit_test does by "or", whether the thread has loaded NaN or Inf from one of
// these inputs.
void totals_test_taints(Emitter *emitter, const Totals *totals, uint32_t inputs, const char **any);

void totals_hand_in(Emitter *emitter, const Totals *totals);

#endif
