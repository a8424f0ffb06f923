// What a thread gathers in registers while it runs one function, and hands in as it leaves.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H
#define FIRSTNAN_INJECT_PTX_WRITE_TOTALS_H

#include "inject/ptx/plan/exits.h"
#include "inject/ptx/write/desk.h"
#include "inject/ptx/write/taints.h"

// The largest finite one that was stored to an output.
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

// While the code runs straight, a register gets its first value from its first probe. Before the
// first fork or join, this must set the rest.
void totals_set_rest(Emitter *emitter, Totals *totals);

// A predicate: whether the thread has loaded NaN or Inf from one of these inputs, or `or_else`
// holds. That may be NULL, and so may the result, for false.
const char *totals_test_taints(Emitter *emitter, const Totals *totals, uint32_t inputs,
                               const char *or_else);

// At a barrier the thread may end here. A NULL `desk` is found anew, if the gathering needs one.
void totals_hand_in(Emitter *emitter, const Totals *totals, Gathering gathering, const Desk *desk);

#endif
