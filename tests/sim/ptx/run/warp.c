// The instruction loop, and control flow. When lanes diverge, the strand that is furthest behind
// runs first, so strands meet again where their paths join.
#include "tests/sim/ptx/run/warp.h"

#include "tests/sim/ptx/lower/lower.h"
#include "tests/sim/ptx/machine/frame.h"
#include "tests/sim/ptx/machine/plant.h"
#include "tests/sim/ptx/run/strand.h"
#include "tests/sim/ptx/run/sync.h"

#include <inttypes.h>

enum {
    STRETCHES_PER_TURN = 4096, // a stretch ends at a jump, a call or a wait
    POLLS_PER_TURN = 128
};

// Takes from `lanes` those that agree with the first of them on the masked value.
static Lanes take_agreeing(const uint64_t *values, uint64_t mask, Lanes *lanes) {
    uint64_t first = values[lanes_first(*lanes)];
    Lanes agreeing = 0;
    FOR_EACH_LANE(lane, *lanes) {
        agreeing |= ((values[lane] ^ first) & mask) == 0 ? lane_bit(lane) : 0;
    }
    *lanes &= ~agreeing;
    return agreeing;
}

INLINE void jump(Warp *warp, Strand strand, uint32_t choice) {
    const Instruction *target = &strand.frame->code->instructions[strand.op->targets[choice]];
    bool spinning = warp->polls >= POLLS_PER_TURN && target->rank <= strand.op->rank;
    strand.state = spinning ? STRAND_RESTING : STRAND_READY;
    strand.op = target;
    strand_add(warp, strand);
}

static void jump_by_table(Warp *warp, Strand strand) {
    const uint64_t *choices = row_read(warp, strand.op->in[0]);
    for (Lanes left = strand.lanes; left;) {
        unsigned lane = lanes_first(left);
        uint32_t choice = (uint32_t)choices[lane];
        if (choice >= strand.op->target_count) {
            machine_fault(warp, strand.op, lane, PTX_ILLEGAL_ADDRESS,
                          "the jump table has no entry %u", choice);
        }
        strand.lanes = take_agreeing(choices, UINT32_MAX, &left);
        jump(warp, strand, choice);
    }
}

static void pass(Warp *warp, Lanes lanes, const Frame *from, Slot source, const Frame *to,
                 Slot target) {
    FOR_EACH_LANE(lane, target.size ? lanes : 0) {
        unsigned char *bytes = frame_slot(warp, to, target, lane);
        if (target.size <= sizeof(uint64_t)) { // slots are padded to that
            memcpy(bytes, frame_slot(warp, from, source, lane), sizeof(uint64_t));
        } else {
            memcpy(bytes, frame_slot(warp, from, source, lane), target.size);
        }
    }
}

static bool signatures_match(const Signature *a, const Signature *b) {
    bool match = a->argument_count == b->argument_count && a->result.size == b->result.size;
    for (size_t i = 0; match && i < a->argument_count; i++) {
        match = a->arguments[i].size == b->arguments[i].size;
    }
    return match;
}

static const Code *find_callee(Warp *warp, const Instruction *op, unsigned lane, uint64_t address) {
    Launch *launch = warp->launch;
    const Symbol *callee = module_function_at(launch->kernel->module, address);
    if (!callee || !callee->is_defined || callee->function.is_kernel) {
        machine_fault(warp, op, lane, PTX_ILLEGAL_ADDRESS,
                      "a call to 0x%" PRIx64 " finds no device function", address);
    }
    const Code *code = lower_function(launch->kernel, callee, &launch->failure);
    if (!signatures_match(op->call, &code->signature)) {
        machine_fault(warp, op, lane, PTX_ILLEGAL_ADDRESS, "the arguments do not fit %.*s",
                      TEXT_ARGS(callee->declaration.name));
    }
    return code;
}

static void call(Warp *warp, Strand strand) {
    const Instruction *op = strand.op;
    const uint64_t *addresses = row_read(warp, op->in[0]);
    for (Lanes left = strand.lanes; left;) {
        unsigned lane = lanes_first(left);
        const Code *code = find_callee(warp, op, lane, addresses[lane]);
        Lanes lanes = take_agreeing(addresses, UINT64_MAX, &left);
        Frame *frame = frame_push(warp, code, strand.frame, op, lanes);
        for (size_t i = 0; i < op->call->argument_count; i++) {
            pass(warp, lanes, strand.frame, op->call->arguments[i], frame,
                 code->signature.arguments[i]);
        }
        strand_resume(warp, code->instructions, frame, lanes);
    }
}

static void return_to_caller(Warp *warp, Strand strand) {
    Frame *frame = strand.frame;
    pass(warp, strand.lanes, frame, frame->code->signature.result, frame->caller,
         frame->call->call->result);
    strand_resume(warp, frame->call + 1, frame->caller, strand.lanes);
    frame_leave(warp, frame, strand.lanes);
}

static void exit_lanes(Warp *warp, Strand strand) {
    for (Frame *frame = strand.frame, *caller = NULL; frame; frame = caller) {
        caller = frame->caller;
        frame_leave(warp, frame, strand.lanes);
    }
    warp->alive &= ~strand.lanes;
    sync_after_exit(warp);
}

INLINE void transfer(Warp *warp, Strand strand) {
    switch (strand.op->flow) {
    case FLOW_JUMP:
        if (strand.op->in_count == 0) {
            jump(warp, strand, 0);
        } else {
            jump_by_table(warp, strand);
        }
        break;
    case FLOW_CALL:
        call(warp, strand);
        break;
    case FLOW_RETURN:
        return_to_caller(warp, strand);
        break;
    case FLOW_EXIT:
        exit_lanes(warp, strand);
        break;
    case FLOW_WARP_SYNC:
        sync_arrive_in_warp(warp, strand);
        break;
    default:
        sync_arrive_at_barrier(warp, strand);
    }
}

static void execute_and_note_floats(Warp *warp, const Instruction *op, Lanes lanes) {
    plant_note_inputs(warp, op, lanes);
    op->execute(warp, op, lanes);
    plant_note_result(warp, op, lanes);
}

INLINE Lanes guarded_lanes(const Warp *warp, const Instruction *op, Lanes lanes) {
    if (!op->is_guarded) {
        return lanes;
    }
    Lanes holding = lanes_where(row_read(warp, op->guard));
    return lanes & (op->guard_negated ? ~holding : holding);
}

// Runs a strand, which is off the warp's list, until it transfers control or may meet another.
INLINE void run_stretch(Warp *warp, Strand strand) {
    bool planting = warp->launch->planter != NULL;
    bool diverged = warp->strand_count > 0;
    const Instruction *op = strand.op;
    uint64_t executed = 0;
    Lanes leaving = 0;
    frame_select(warp, strand.frame);
    do {
        Lanes active = guarded_lanes(warp, op, strand.lanes);
        executed += op->is_counted;
        if (op->flow != FLOW_NEXT) {
            leaving = active;
        } else if (active && planting) {
            execute_and_note_floats(warp, op, active);
        } else if (active) {
            op->execute(warp, op, active);
        }
        op++;
    } while (!leaving && !(diverged && op->is_target));

    warp->launch->counters.thread_instructions += executed * lanes_count(strand.lanes);
    if (leaving != strand.lanes) {
        strand_resume(warp, op, strand.frame, strand.lanes & ~leaving);
    }
    if (leaving) {
        transfer(warp, (Strand){op - 1, strand.frame, leaving, STRAND_READY});
    }
}

INLINE bool is_behind(const Strand *a, const Strand *b) {
    return a->frame->depth != b->frame->depth ? a->frame->depth > b->frame->depth
                                              : a->op->rank < b->op->rank;
}

// The index of the ready strand that is furthest behind, or -1.
INLINE int choose_strand(const Warp *warp) {
    int chosen = -1;
    for (int i = 0; i < (int)warp->strand_count; i++) {
        const Strand *strand = &warp->strands[i];
        if (strand->state == STRAND_READY &&
            (chosen < 0 || is_behind(strand, &warp->strands[chosen]))) {
            chosen = i;
        }
    }
    return chosen;
}

static void wake_resting(Warp *warp) {
    for (unsigned i = warp->strand_count; i-- > 0;) {
        if (warp->strands[i].state == STRAND_RESTING) {
            Strand strand = strand_remove(warp, i);
            strand_resume(warp, strand.op, strand.frame, strand.lanes);
        }
    }
}

VECTORISED static Turn run_strands(Warp *warp) {
    Lanes resting = strand_lanes_in(warp, STRAND_RESTING);
    warp->polls = 0;
    for (unsigned stretch = 0; stretch < STRETCHES_PER_TURN; stretch++) {
        int chosen = choose_strand(warp);
        if (chosen < 0) {
            return stretch ? TURN_WORKED : TURN_IDLE;
        }
        run_stretch(warp, strand_remove(warp, (unsigned)chosen));
        if (warp->polls >= POLLS_PER_TURN && strand_lanes_in(warp, STRAND_RESTING) != resting) {
            return TURN_POLLED;
        }
    }
    return warp->polls ? TURN_POLLED : TURN_WORKED;
}

Turn warp_take_turn(Warp *warp) {
    // Starting late lets the warps of a kernel without barriers reuse one frame.
    if (!warp->has_started) {
        const Code *code = warp->launch->entry;
        warp->has_started = true;
        strand_resume(warp, code->instructions, frame_push(warp, code, NULL, NULL, warp->alive),
                      warp->alive);
    }
    if (choose_strand(warp) < 0) {
        wake_resting(warp);
    }
    return run_strands(warp);
}
