#include "inject/probes/desk_room.h"

#include "inject/system/driver.h"
#include "kernels/probe.h"

enum {
    // Hardware rounds a block's share up by as much, so a kernel may overrun it unnoticed.
    GAP_BYTES = 256,
    MOST_ADDED_BYTES = PROBE_DESK_ALIGNMENT + GAP_BYTES + PROBE_DESK_BYTES
};

bool desk_room_set_limit(DeskRoom *room, CUfunction twin, CUfunction original) {
    const CUfunction_attribute attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int limit;
    if (driver.FuncGetAttribute(&limit, attribute, original) != CUDA_SUCCESS) {
        return false;
    }
    bool is_set =
        driver.FuncSetAttribute(twin, attribute, limit + MOST_ADDED_BYTES) == CUDA_SUCCESS ||
        driver.FuncSetAttribute(twin, attribute, limit) == CUDA_SUCCESS;
    room->own_limit = limit;
    room->last_answer = 0;
    return is_set;
}

static int resident_blocks(CUfunction twin, unsigned threads, unsigned shared_bytes) {
    int blocks = 0;
    driver.OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, twin, (int)threads, shared_bytes);
    return blocks;
}

static bool fits(CUfunction twin, unsigned threads, unsigned without, unsigned with) {
    int limit = 0;
    driver.FuncGetAttribute(&limit, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, twin);
    int blocks = with <= (unsigned)limit ? resident_blocks(twin, threads, with) : 0;
    return blocks > 0 && blocks >= resident_blocks(twin, threads, without);
}

unsigned desk_room_find(DeskRoom *room, CUfunction twin, unsigned threads, unsigned shared_bytes) {
    unsigned offset =
        ((shared_bytes + PROBE_DESK_ALIGNMENT - 1) & -PROBE_DESK_ALIGNMENT) + GAP_BYTES;
    uint64_t shape = ((uint64_t)shared_bytes << 32 | threads) << 1;
    uint64_t answer = room->last_answer;
    if ((answer | 1) != (shape | 1)) {
        answer = shape | fits(twin, threads, shared_bytes, offset + PROBE_DESK_BYTES);
        room->last_answer = answer;
    }
    return answer & 1 ? offset : 0;
}
