// The device has one multiprocessor, clusters of one block, and clocks that count instructions.
#include "tests/sim/ptx/decode/special.h"

#include "tests/sim/ptx/machine/lanes.h"

#define AXIS (op->mode.variant)
#define REQUEST (warp->launch->request)

// For a value that is the same in every lane.
#define UNIFORM(name, expression)                                                                  \
    VECTORISED static void name(Warp *warp, const Instruction *op, Lanes lanes) {                  \
        row_fill(warp, op->out[0], (expression), lanes);                                           \
    }

static uint64_t read_time(Warp *warp) {
    warp->polls++;
    return warp->launch->counters.thread_instructions;
}

static uint64_t workspace(const Warp *warp) {
    return REQUEST->cooperative ? GRID_WORKSPACE_ADDRESS : 0;
}

LANEWISE(read_tid, warp->launch->thread_ids[mode.variant][(size_t)warp->index * WARP_SIZE + i])
LANEWISE(read_laneid, i)
LANEWISE(read_lanemask_eq, lane_bit(i))
LANEWISE(read_lanemask_lt, lane_bit(i) - 1)
LANEWISE(read_lanemask_le, 2 * lane_bit(i) - 1)
LANEWISE(read_lanemask_gt, 0 - 2 * lane_bit(i))
LANEWISE(read_lanemask_ge, 0 - lane_bit(i))
UNIFORM(read_ntid, REQUEST->block[AXIS])
UNIFORM(read_ctaid, warp->block->id[AXIS])
UNIFORM(read_nctaid, REQUEST->grid[AXIS])
UNIFORM(read_warpid, warp->index)
UNIFORM(read_nwarpid, MAX_WARPS)
UNIFORM(read_warp_size, WARP_SIZE)
UNIFORM(read_zero, 0)
UNIFORM(read_one, 1)
UNIFORM(read_clock, read_time(warp))
UNIFORM(read_clock_high, read_time(warp) >> 32)
UNIFORM(read_dynamic_shared, REQUEST->dynamic_shared_bytes)
UNIFORM(read_total_shared, warp->launch->shared_bytes)
UNIFORM(read_reserved_shared, RESERVED_SHARED_ADDRESS)
UNIFORM(read_workspace_high, workspace(warp) >> 32)
UNIFORM(read_workspace_low, workspace(warp))

static const struct {
    const char *names;
    bool has_axes;
    Handler read;
} SPECIALS[] = {
    {"%tid", true, read_tid},
    {"%ntid", true, read_ntid},
    {"%ctaid %clusterid", true, read_ctaid},
    {"%nctaid %nclusterid", true, read_nctaid},
    {"%cluster_ctaid", true, read_zero},
    {"%cluster_nctaid", true, read_one},
    {"%laneid", false, read_laneid},
    {"%lanemask_eq", false, read_lanemask_eq},
    {"%lanemask_lt", false, read_lanemask_lt},
    {"%lanemask_le", false, read_lanemask_le},
    {"%lanemask_gt", false, read_lanemask_gt},
    {"%lanemask_ge", false, read_lanemask_ge},
    {"%warpid", false, read_warpid},
    {"%nwarpid", false, read_nwarpid},
    {"WARP_SZ", false, read_warp_size},
    {"%smid %cluster_ctarank %is_explicit_cluster", false, read_zero},
    {"%nsmid %cluster_nctarank", false, read_one},
    {"%clock %clock64 %globaltimer %globaltimer_lo", false, read_clock},
    {"%clock_hi %globaltimer_hi", false, read_clock_high},
    {"%dynamic_smem_size", false, read_dynamic_shared},
    {"%total_smem_size", false, read_total_shared},
    // As memory.h and driver_abi.h in cooperative_groups/details read them.
    {"%reserved_smem_offset_1", false, read_reserved_shared},
    {"%envreg1", false, read_workspace_high},
    {"%envreg2", false, read_workspace_low},
};

bool special_decode(Text name, Text suffix, Instruction *op) {
    int axis = text_find(suffix, "x y z");
    for (size_t i = 0; i < COUNT_OF(SPECIALS); i++) {
        bool fits = SPECIALS[i].has_axes ? axis >= 0 : suffix.length == 0;
        if (fits && text_find(name, SPECIALS[i].names) >= 0) {
            op->execute = SPECIALS[i].read;
            op->mode.variant = axis < 0 ? 0 : (uint8_t)axis;
            return true;
        }
    }
    return false;
}
