// The registers and the local memory of calls. Each lane has a stack of its own, and the lanes of
// one frame use the same offsets in theirs.
#ifndef FIRSTNAN_SIM_PTX_FRAME_H
#define FIRSTNAN_SIM_PTX_FRAME_H

#include "tests/sim/ptx/machine/lanes.h"

// `caller` and `call` are NULL for a kernel's own frame.
Frame *frame_push(Warp *warp, const Code *code, Frame *caller, const Instruction *call,
                  Lanes lanes);

// The frame is recycled once its last lane has left.
void frame_leave(Warp *warp, Frame *frame, Lanes lanes);

// Adds local memory to a frame, and returns its address.
uint64_t frame_grow(Warp *warp, Frame *frame, const Instruction *op, Lanes lanes, uint64_t size,
                    uint64_t alignment);

// Makes `frame` the one that operands refer to.
INLINE void frame_select(Warp *warp, Frame *frame) {
    warp->frame = frame;
    warp->banks[BANK_CONSTANT] = (Row *)frame->code->constants;
    warp->banks[BANK_REGISTER] = frame->registers;
}

INLINE unsigned char *frame_slot(const Warp *warp, const Frame *frame, Slot slot, unsigned lane) {
    return warp->local + lane * warp->local_stride + frame->local_start + slot.offset;
}

#endif
