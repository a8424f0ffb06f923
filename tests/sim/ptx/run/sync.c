// Threads may wait for each other at different instructions, even in different calls, as they can
// from sm_70 on. Barriers count warps, and a warp arrives when all its live threads have.
#include "tests/sim/ptx/run/sync.h"

#include "tests/sim/ptx/machine/frame.h"
#include "tests/sim/ptx/run/strand.h"

// Finishes the instruction for those of `lanes` that wait in `state`, and moves them past it.
static void release(Warp *warp, StrandState state, Lanes lanes) {
    Strand before[WARP_SIZE];
    unsigned count = warp->strand_count;
    for (unsigned i = 0; i < count; i++) {
        before[i] = warp->strands[i];
    }
    warp->strand_count = 0;
    for (unsigned i = 0; i < count; i++) {
        Strand strand = before[i];
        Lanes freed = strand.state == state ? strand.lanes & lanes : 0;
        if (freed && strand.op->execute) {
            frame_select(warp, strand.frame);
            strand.op->execute(warp, strand.op, freed);
        }
        if (freed) {
            strand_resume(warp, strand.op + 1, strand.frame, freed);
        }
        strand.lanes &= ~freed;
        if (strand.lanes) {
            strand_add(warp, strand);
        }
    }
}

// The lanes that wait at the same kind of instruction as `op`, for the same `group`.
static Lanes find_partners(const Warp *warp, const Instruction *op, Lanes group) {
    Lanes partners = 0;
    for (unsigned i = 0; i < warp->strand_count; i++) {
        const Strand *strand = &warp->strands[i];
        bool alike = strand->state == STRAND_AT_WARP_SYNC && strand->op->execute == op->execute &&
                     strand->op->mode.operation == op->mode.operation;
        FOR_EACH_LANE(lane, alike ? strand->lanes & group : 0) {
            partners |= (warp->exchange.members[lane] & warp->alive) == group ? lane_bit(lane) : 0;
        }
    }
    return partners;
}

static void release_whole_groups(Warp *warp) {
    Lanes whole = 0;
    for (unsigned i = 0; i < warp->strand_count; i++) {
        const Strand *strand = &warp->strands[i];
        Lanes unchecked = strand->state == STRAND_AT_WARP_SYNC ? strand->lanes & ~whole : 0;
        while (unchecked) {
            Lanes group = warp->exchange.members[lanes_first(unchecked)] & warp->alive;
            Lanes partners = find_partners(warp, strand->op, group);
            whole |= partners == group ? group : 0;
            unchecked &= ~partners;
        }
    }
    if (whole) {
        release(warp, STRAND_AT_WARP_SYNC, whole);
    }
}

// Returns the lanes whose masks leave them out.
VECTORISED static Lanes offer(Warp *warp, const Instruction *op, Lanes lanes) {
    Exchange *exchange = &warp->exchange;
    const uint64_t *members = row_read(warp, op->members);
    row_merge(&exchange->offered, &warp->banks[op->in[0].bank][op->in[0].index], lanes);
    Lanes included = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        Lanes taken = 0 - (lanes >> lane & 1);
        Lanes mask = (Lanes)members[lane];
        exchange->members[lane] = (mask & taken) | (exchange->members[lane] & ~taken);
        included |= mask & lane_bit(lane);
    }
    return lanes & ~included;
}

void sync_arrive_in_warp(Warp *warp, Strand strand) {
    Lanes strangers = offer(warp, strand.op, strand.lanes);
    if (strangers) {
        unsigned lane = lanes_first(strangers);
        machine_fault(warp, strand.op, lane, PTX_DEADLOCK,
                      "the member mask 0x%08x leaves out lane %u, which passed it",
                      warp->exchange.members[lane], lane);
    }
    strand.state = STRAND_AT_WARP_SYNC;
    strand_add(warp, strand);
    if (strand.lanes == warp->alive) {
        release(warp, STRAND_AT_WARP_SYNC, strand.lanes);
    } else {
        release_whole_groups(warp);
    }
}

static void release_if_complete(Block *block, Barrier *barrier) {
    unsigned expected = barrier->expected_warps ? barrier->expected_warps : block->live_warps;
    if (barrier->arrived_warps == 0 || barrier->arrived_warps < expected) {
        return;
    }
    block->released = *barrier;
    *barrier = (Barrier){0};
    FOR_EACH_LANE(index, block->released.waiting) {
        block->warps[index].has_arrived = false;
        release(&block->warps[index], STRAND_AT_BARRIER, ALL_LANES);
    }
}

static uint32_t barrier_input(Warp *warp, const Strand *strand, unsigned input) {
    frame_select(warp, strand->frame);
    return (uint32_t)row_read(warp, strand->op->in[input])[lanes_first(strand->lanes)];
}

static Barrier *agree_on_barrier(Warp *warp) {
    uint32_t number = barrier_input(warp, &warp->strands[0], 0);
    for (unsigned i = 0; i < warp->strand_count; i++) {
        const Strand *strand = &warp->strands[i];
        uint32_t own = barrier_input(warp, strand, 0);
        if (own != number || own >= BARRIER_COUNT) {
            machine_fault(warp, strand->op, lanes_first(strand->lanes), PTX_DEADLOCK,
                          "barrier %u %s", own,
                          own == number ? "does not exist" : "is not where its warp waits");
        }
    }
    return &warp->block->barriers[number];
}

static void arrive_if_gathered(Warp *warp) {
    if (warp->has_arrived || strand_lanes_in(warp, STRAND_AT_BARRIER) != warp->alive) {
        return;
    }
    Barrier *barrier = agree_on_barrier(warp);
    const Strand *first = &warp->strands[0];
    uint32_t threads = barrier_input(warp, first, 1);
    if (threads % WARP_SIZE != 0) {
        machine_fault(warp, first->op, lanes_first(first->lanes), PTX_DEADLOCK,
                      "a barrier for %u threads is not for whole warps", threads);
    }
    barrier->expected_warps = threads / WARP_SIZE;
    barrier->arrived_warps++;
    barrier->voters += lanes_count(warp->alive);
    for (unsigned i = 0; i < warp->strand_count && first->op->out_count; i++) {
        const Strand *strand = &warp->strands[i];
        frame_select(warp, strand->frame);
        barrier->ayes +=
            lanes_count(lanes_where(row_read(warp, strand->op->in[2])) & strand->lanes);
    }
    if (first->op->mode.operation == BARRIER_ARRIVE) {
        release(warp, STRAND_AT_BARRIER, ALL_LANES);
    } else {
        warp->has_arrived = true;
        barrier->waiting |= lane_bit(warp->index);
    }
    release_if_complete(warp->block, barrier);
}

void sync_arrive_at_barrier(Warp *warp, Strand strand) {
    strand.state = STRAND_AT_BARRIER;
    strand_add(warp, strand);
    arrive_if_gathered(warp);
}

void sync_after_exit(Warp *warp) {
    if (warp->alive) {
        release_whole_groups(warp);
        arrive_if_gathered(warp);
        return;
    }
    warp->block->live_warps--;
    for (unsigned i = 0; i < BARRIER_COUNT; i++) {
        release_if_complete(warp->block, &warp->block->barriers[i]);
    }
}

void sync_report_deadlock(const Launch *launch, const Block *block) {
    // A warp that has not reached the barrier is the one that holds the others up.
    const Warp *faulty = block->warps;
    for (const Warp *warp = block->warps; warp < block->warps + launch->warp_count; warp++) {
        if (!faulty->alive || (warp->alive && faulty->has_arrived && !warp->has_arrived)) {
            faulty = warp;
        }
    }
    const Strand *stuck = faulty->strands;
    for (unsigned i = 0; i < faulty->strand_count; i++) {
        stuck = faulty->strands[i].state == STRAND_AT_WARP_SYNC ? &faulty->strands[i] : stuck;
    }
    machine_fault(faulty, stuck->op, lanes_first(stuck->lanes), PTX_DEADLOCK, "deadlock: %s",
                  stuck->state == STRAND_AT_BARRIER ? "a barrier is never completed"
                                                    : "lanes of a member mask never arrive");
}
