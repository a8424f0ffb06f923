// A warp's list of strands. Strands that meet become one again.
#ifndef FIRSTNAN_SIM_PTX_STRAND_H
#define FIRSTNAN_SIM_PTX_STRAND_H

#include "tests/sim/ptx/machine/lanes.h"

INLINE void strand_add(Warp *warp, Strand strand) {
    for (unsigned i = 0; i < warp->strand_count; i++) {
        Strand *other = &warp->strands[i];
        if (other->op == strand.op && other->frame == strand.frame &&
            other->state == strand.state) {
            other->lanes |= strand.lanes;
            return;
        }
    }
    warp->strands[warp->strand_count++] = strand;
}

INLINE void strand_resume(Warp *warp, const Instruction *op, Frame *frame, Lanes lanes) {
    strand_add(warp, (Strand){op, frame, lanes, STRAND_READY});
}

// The last strand takes the place of the one removed.
INLINE Strand strand_remove(Warp *warp, unsigned index) {
    Strand strand = warp->strands[index];
    warp->strands[index] = warp->strands[--warp->strand_count];
    return strand;
}

INLINE Lanes strand_lanes_in(const Warp *warp, StrandState state) {
    Lanes lanes = 0;
    for (unsigned i = 0; i < warp->strand_count; i++) {
        lanes |= warp->strands[i].state == state ? warp->strands[i].lanes : 0;
    }
    return lanes;
}

#endif
