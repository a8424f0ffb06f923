#include "inject/probe/desk_room.h"

#include "inject/system/driver.h"
#include "kernels/probe.h"

enum {
    // Hardware rounds a block's share up by as much, so a kernel may overrun it unnoticed.
    GAP_BYTES = 256,
    MOST_ADDED_BYTES = PROBE_DESK_ALIGNMENT + GAP_BYTES + PROBE_DESK_BYTES
};

static const CUfunction_attribute LIMIT = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

// ptxas pads a twin's static shared memory to the desk's alignment, which may cost it a few bytes.
bool desk_room_set_limit(DeskRoom *room, CUfunction twin, CUfunction original) {
    int limit;
    if (driver.FuncGetAttribute(&limit, LIMIT, original) != CUDA_SUCCESS) {
        return false;
    }
    bool is_set =
        driver.FuncSetAttribute(twin, LIMIT, limit + MOST_ADDED_BYTES) == CUDA_SUCCESS ||
        driver.FuncSetAttribute(twin, LIMIT, limit) == CUDA_SUCCESS ||
        driver.FuncSetAttribute(twin, LIMIT, limit & -PROBE_DESK_ALIGNMENT) == CUDA_SUCCESS;
    room->own_limit = limit;
    room->last_answer = 0;
    return is_set;
}

bool desk_room_would_hide_excess(const DeskRoom *room, unsigned shared_bytes) {
    unsigned limit = room->own_limit;
    return shared_bytes > limit && shared_bytes - limit <= MOST_ADDED_BYTES;
}

static int resident_blocks(CUfunction twin, unsigned threads, unsigned shared_bytes) {
    int blocks = 0;
    driver.OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, twin, (int)threads, shared_bytes);
    return blocks;
}

static bool fits(CUfunction twin, unsigned threads, unsigned without, unsigned with) {
    int limit = 0;
    driver.FuncGetAttribute(&limit, LIMIT, twin);
    int blocks = with <= (unsigned)limit ? resident_blocks(twin, threads, with) : 0;
    return blocks > 0 && blocks >= resident_blocks(twin, threads, without);
}

unsigned desk_room_find(DeskRoom *room, CUfunction twin, unsigned threads, unsigned shared_bytes) {
    if (shared_bytes > room->own_limit) {
        return 0;
    }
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
