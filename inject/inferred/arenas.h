// The places inside allocations that the program's kernels have been pointed at. An allocation
// that has any is an arena, and they are the best guess at where its tensors begin.
#ifndef FIRSTNAN_INJECT_INFERRED_ARENAS_H
#define FIRSTNAN_INJECT_INFERRED_ARENAS_H

#include "inject/program/allocations.h"

// A kernel got `pointer`, which lies in `allocation`.
void arenas_note(uint64_t pointer, const Allocation *allocation);

// The first such place above `address`, or UINT64_MAX. It may lie in another allocation.
uint64_t arenas_next(uint64_t address);

// Notes that a launch changed memory this far from `pointer`; and gives the farthest, or 0.
void arenas_note_reach(uint64_t pointer, uint64_t bytes);
uint64_t arenas_reach(uint64_t pointer);

// It goes up whenever one of those answers may change.
uint64_t arenas_revision(void);

#endif
