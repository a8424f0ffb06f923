#include "inject/queue/lanes.h"

#include "kernels/scan.h"

// Most programs keep only a few streams busy, so the first lanes get most of the memory. What
// is left of 16 MiB is for graphs.
enum {
    LARGE_LANES = 3,
    LARGE_PLACE_MAP_BYTES = 2 << 20,
    SMALL_PLACE_MAP_BYTES = 16 << 10
};

enum {
    TALLY_BYTES = FLUSH_BATCH * sizeof(ProbeTally),
    BATCH_BYTES = TALLY_BYTES + FLUSH_DETAILS * sizeof(ProbeDetail)
};

_Static_assert((sizeof(ScanWorkspace) | BATCH_BYTES) % _Alignof(ProbeTally) == 0,
               "every lane's tallies are aligned");

static size_t place_map_bytes(size_t lane) {
    return lane < LARGE_LANES ? LARGE_PLACE_MAP_BYTES : SMALL_PLACE_MAP_BYTES;
}

size_t lanes_device_bytes(void) {
    size_t bytes = 0;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        bytes += sizeof(ScanWorkspace) + BATCH_BYTES + place_map_bytes(i);
    }
    return bytes;
}

void lanes_init(Lanes *lanes, CUdeviceptr memory) {
    lanes->ever_used = 0;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        Lane *lane = &lanes->items[i];
        *lane = (Lane){.workspace = memory,
                       .batch.tallies = memory + sizeof(ScanWorkspace),
                       .batch.details = memory + sizeof(ScanWorkspace) + TALLY_BYTES,
                       .place_map = memory + sizeof(ScanWorkspace) + BATCH_BYTES,
                       .place_map_words = place_map_bytes(i) / sizeof(uint32_t)};
        memory = lane->place_map + place_map_bytes(i);
    }
}

static Lane *choose(Lanes *lanes, StreamKey stream) {
    Lane *idle = NULL;
    for (Lane *lane = lanes->items; lane < lanes->items + lanes->ever_used; lane++) {
        if (lane->holders == 0) {
            idle = idle ? idle : lane;
        } else if (lane->stream.id == stream.id && lane->stream.thread == stream.thread) {
            return lane;
        }
    }
    return idle || lanes->ever_used == LANE_COUNT ? idle : &lanes->items[lanes->ever_used++];
}

Lane *lanes_acquire(Lanes *lanes, StreamKey stream) {
    lock_take(&lanes->lock);
    Lane *lane = choose(lanes, stream);
    if (lane) {
        lane->stream = stream;
        lane->holders++;
    }
    lock_release(&lanes->lock);
    return lane;
}

void lane_release(Lane *lane) {
    lane->holders--;
}
