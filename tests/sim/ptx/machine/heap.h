// What kernels get from malloc. There is one heap for the process, and any thread may use it.
#ifndef FIRSTNAN_SIM_PTX_HEAP_H
#define FIRSTNAN_SIM_PTX_HEAP_H

#include "tests/sim/ptx/machine/machine.h"

#define HEAP_ADDRESS (GRID_WORKSPACE_ADDRESS + (UINT64_C(1) << 32))

// 0 when the heap is full.
uint64_t heap_allocate(uint64_t size);

// False unless a live block starts at `address`.
bool heap_free(uint64_t address);

bool heap_resolve(uint64_t address, PtxSpan *span);

#endif
