// Formats a kernel's printf on the host.
#ifndef FIRSTNAN_SIM_PTX_PRINTF_H
#define FIRSTNAN_SIM_PTX_PRINTF_H

#include "tests/sim/ptx/machine/machine.h"

// One thread at one instruction.
typedef struct {
    Warp *warp;
    const Instruction *op;
    unsigned lane;
} Caller;

// The string at a generic address, once all of it is found to be in bounds.
const char *printf_string_at(const Caller *caller, uint64_t address);

// Prints to standard output, and returns the number of arguments used.
int printf_run(const Caller *caller, uint64_t format, uint64_t arguments);

#endif
