// What the detailed twin adds: each thread gathers the extent and the range of every operand in
// registers, and hands them in as it leaves. No branch is added before that, and no arithmetic on
// floats, so ptxas fuses what it would have.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_DETAILS_H
#define FIRSTNAN_INJECT_PTX_WRITE_DETAILS_H

#include "inject/ptx/plan/probes.h"
#include "inject/ptx/write/tally.h"
#include "inject/ptx/write/words.h"

// The registers of one operand. Its scalars and their keys lie at the top of their words.
typedef struct {
    const Probe *probe; // one of the operand's; NULL if the function does not touch it
    const char *begin, *end;
    const char *lowest, *highest;
    const char *count, *zeros, *nonfinite;
} Gatherer;

// Declares and clears the registers, unless that has been done.
void details_start(Emitter *emitter, Gatherer *gatherer, uint32_t place, const Probe *probe);

// `address` is a register, which `offset` is added to.
void details_add_extent(Emitter *emitter, const Gatherer *gatherer, const char *address,
                        uint64_t offset, size_t bytes, const char *guard);

// `skipped` has a bit for each word that holds something else.
void details_add_values(Emitter *emitter, const Gatherer *gatherer, const Words *words,
                        unsigned skipped, const char *guard);

void details_hand_in(Emitter *emitter, const Gatherer gatherers[PROBE_MAX_DETAILS]);

#endif
