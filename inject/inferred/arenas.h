// An arena is one allocation that holds many tensors. This file keeps the addresses inside
// allocations that the program has passed to kernels. An allocation with any such address is an
// arena, and those addresses are the best guess at where its tensors begin.
#ifndef FIRSTNAN_INJECT_INFERRED_ARENAS_H
#define FIRSTNAN_INJECT_INFERRED_ARENAS_H

#include "inject/program/allocations.h"

// Notes that a kernel was given `pointer`, which lies in `allocation`.
void arenas_note(uint64_t pointer, const Allocation *allocation);

// Returns the first noted address above `address`, or UINT64_MAX. It may lie in another allocation.
uint64_t arenas_next(uint64_t address);

// The first notes that a launch changed memory up to `bytes` from `pointer`. The second returns the
// largest such distance, or 0.
void arenas_note_reach(uint64_t pointer, uint64_t bytes);
uint64_t arenas_reach(uint64_t pointer);

// This number goes up whenever an answer of the functions above may change.
uint64_t arenas_revision(void);

#endif
