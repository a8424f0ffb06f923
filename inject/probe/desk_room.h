// Finds room for a twin's desk (see ptx/write/desk.h) behind a launch's dynamic shared memory, so
// that none of the program's moves. A launch gets none if it would then fail, or fit fewer blocks
// on a multiprocessor.
#ifndef FIRSTNAN_INJECT_PROBE_DESK_ROOM_H
#define FIRSTNAN_INJECT_PROBE_DESK_ROOM_H

#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

// Of one loaded twin.
typedef struct {
    atomic_uint own_limit;        // the original's, on dynamic shared memory
    _Atomic uint64_t last_answer; // for one block's shape
} DeskRoom;

// Gives the twin the original's limit, and more if it can. False if it cannot come near that.
bool desk_room_set_limit(DeskRoom *room, CUfunction twin, CUfunction original);

// Whether a launch that the original must fail could pass under the twin's higher limit.
bool desk_room_would_hide_excess(const DeskRoom *room, unsigned shared_bytes);

// The desk's offset, or 0 for none.
unsigned desk_room_find(DeskRoom *room, CUfunction twin, unsigned threads, unsigned shared_bytes);

#endif
