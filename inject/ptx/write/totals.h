// A thread's totals are the peaks and taints that it gathers in registers while it runs one
// function. It submits them to the launch's tally as it leaves.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H
#define FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H

#include "inject/ptx/plan/exits.h"
#include "inject/ptx/write/block_tally.h"
#include "inject/ptx/write/taints.h"

// The largest finite magnitude that the thread has stored to an output.
typedef struct {
    const char *name; // NULL if the function does not store to the output
    FloatFormat format;
    bool is_set; // it has been given its first value
} Peak;

typedef struct {
    Peak peaks[PROBE_MAX_OUTPUTS];
    Taint taints[PROBE_MAX_INPUTS];
    const char *tinies[FORMAT_COUNT];
} Totals;

// These declare the operand's register, unless that has been done.
void totals_add_output(Emitter *emitter, Totals *totals, uint32_t output, FloatFormat format);
void totals_add_input(Emitter *emitter, Totals *totals, uint32_t input, FloatFormat format,
                      bool is_mixed);

// In straight-line code, a register gets its first value from its first probe. Call this before the
// first branch or label, to initialise the other registers.
void totals_set_rest(Emitter *emitter, Totals *totals);

// Returns a predicate that holds if the thread has loaded NaN or Inf from one of these inputs, or
// if `or_else` holds. NULL means false, both in `or_else` and in the result.
const char *totals_test_taints(Emitter *emitter, const Totals *totals, uint32_t inputs,
                               const char *or_else);

// With GATHER_AT_BARRIER, the thread may end in this code. If the gathering needs a block tally and
// `block_tally` is NULL, the code looks it up.
void totals_submit(Emitter *emitter, const Totals *totals, Gathering gathering,
                   const BlockTally *block_tally);

#endif
