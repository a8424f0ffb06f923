// Recovers the frames that tail calls leave out of a stack.
//
// An optimised function that ends with a launch jumps to the kernel's stub, so the very line with
// the <<<>>> has no frame. DWARF lists each call and jump with its target, which gives it back.
#ifndef FIRSTNAN_TOOL_SYMBOLS_TAIL_CALLS_H
#define FIRSTNAN_TOOL_SYMBOLS_TAIL_CALLS_H

#include "tool/symbols/module.h"

enum {
    MAX_TAIL_CALLS = 4
};

typedef struct {
    size_t count;
    uint64_t return_addresses[MAX_TAIL_CALLS]; // as if each jump were a call; outermost first
} TailCalls;

// The name by which `tail_calls_between` knows the function that holds a call, or NULL.
const char *tail_calls_function_at(Module *module, uint64_t return_address);

// Returns the jumps that led from the call before `return_address` to the function `reached`. There
// are none if the call went there directly, or if DWARF allows more than one chain of jumps.
TailCalls tail_calls_between(Module *module, uint64_t return_address, const char *reached);

#endif
