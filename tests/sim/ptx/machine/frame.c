// Makes and recycles frames, and fills what they start with with garbage.
#include "tests/sim/ptx/machine/frame.h"

enum {
    STACK_LIMIT = 512 << 10, // the most local memory that a thread can have
    CALL_OVERHEAD = 16,      // so that endless recursion reaches that limit
    CACHE_LINE = 64
};

static void widen_stacks(Warp *warp, uint64_t needed) {
    uint64_t stride = 2 * warp->local_stride > needed ? 2 * warp->local_stride : needed;
    // An odd number of cache lines keeps the lanes out of each other's cache sets.
    stride = align_up(stride, CACHE_LINE) | CACHE_LINE;
    unsigned char *stacks = bump_allocate(&warp->launch->allocator, stride * WARP_SIZE);
    if (warp->local) {
        FOR_ALL_LANES(lane) {
            memcpy(stacks + lane * stride, warp->local + lane * warp->local_stride,
                   warp->local_stride);
        }
    }
    warp->local = stacks;
    warp->local_stride = stride;
}

uint64_t frame_grow(Warp *warp, Frame *frame, const Instruction *op, Lanes lanes, uint64_t size,
                    uint64_t alignment) {
    uint64_t start = align_up(frame->local_end, alignment);
    if (size > STACK_LIMIT || start + size > STACK_LIMIT) {
        machine_fault(warp, op, lanes_first(lanes), PTX_ILLEGAL_ADDRESS, "the stack overflows");
    }
    frame->local_end = start + size;
    if (frame->local_end > warp->local_stride) {
        widen_stacks(warp, frame->local_end);
    }
    FOR_EACH_LANE(lane, size ? lanes : 0) {
        memset(warp->local + lane * warp->local_stride + start, GARBAGE_BYTE, size);
    }
    return start;
}

static Frame *take_frame(Launch *launch, uint32_t register_count) {
    Frame *frame = launch->spare_frames;
    if (frame) {
        launch->spare_frames = frame->caller;
    } else {
        frame = BUMP_NEW(&launch->allocator, Frame, 1);
    }
    if (frame->register_capacity < register_count) {
        frame->registers = BUMP_NEW(&launch->allocator, Row, register_count);
        frame->register_capacity = register_count;
    }
    return frame;
}

Frame *frame_push(Warp *warp, const Code *code, Frame *caller, const Instruction *call,
                  Lanes lanes) {
    Frame *frame = take_frame(warp->launch, code->register_count);
    frame->code = code;
    frame->caller = caller;
    frame->call = call;
    frame->depth = caller ? caller->depth + 1 : 0;
    frame->lanes = lanes;
    frame->local_end = caller ? caller->local_end + CALL_OVERHEAD : 0;
    frame->local_start = frame_grow(warp, frame, call ? call : code->instructions, lanes,
                                    code->local_bytes, code->local_alignment);
    if (code->unset_count) {
        memset(frame->registers, GARBAGE_BYTE, code->unset_count * sizeof(Row));
    }
    return frame;
}

void frame_leave(Warp *warp, Frame *frame, Lanes lanes) {
    frame->lanes &= ~lanes;
    if (frame->lanes == 0) {
        frame->caller = warp->launch->spare_frames;
        warp->launch->spare_frames = frame;
    }
}
