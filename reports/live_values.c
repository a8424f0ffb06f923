#include "reports/live_values.h"

#include <string.h>

enum {
    COPIED_LIMIT = 64 // values that one copy carries along
};

static bool is_visible(const LiveValue *value, Extent extent, uint64_t sequence) {
    return value->sequence < sequence && extents_overlap(value->extent, extent);
}

static void remove_at(LiveValues *live, size_t index) {
    live->count--;
    memmove(&live->values[index], &live->values[index + 1],
            (live->count - index) * sizeof(LiveValue));
}

void live_values_add(LiveValues *live, LiveValue value) {
    if (live->count == LIVE_VALUES_LIMIT) {
        remove_at(live, 0);
    }
    live->values[live->count++] = value;
}

const LiveValue *live_values_find(const LiveValues *live, Extent extent, uint64_t sequence) {
    for (size_t i = 0; i < live->count; i++) {
        if (is_visible(&live->values[i], extent, sequence)) {
            return &live->values[i];
        }
    }
    return NULL;
}

// A hole in the middle of a value's extent changes nothing: both of its ends are still bad.
void live_values_forget(LiveValues *live, Extent extent, uint64_t sequence) {
    for (size_t i = live->count; i-- > 0;) {
        if (!is_visible(&live->values[i], extent, sequence)) {
            continue;
        }
        Extent *held = &live->values[i].extent;
        if (extent.begin <= held->begin && held->end <= extent.end) {
            remove_at(live, i);
        } else if (extent.begin <= held->begin) {
            held->begin = extent.end;
        } else if (held->end <= extent.end) {
            held->end = extent.begin;
        }
    }
}

void live_values_forget_tensor(LiveValues *live, uint64_t tensor, uint64_t sequence) {
    for (size_t i = live->count; i-- > 0;) {
        if (live->values[i].tensor == tensor && live->values[i].sequence < sequence) {
            remove_at(live, i);
        }
    }
}

static Extent copied_extent(Extent extent, Transfer transfer) {
    Extent to = transfer.to;
    if (transfer.dense && extent.begin > transfer.from.begin) {
        to.begin += extent.begin - transfer.from.begin;
    }
    if (transfer.dense && extent.end < transfer.from.end) {
        to.end -= transfer.from.end - extent.end;
    }
    return to;
}

void live_values_transfer(LiveValues *live, Transfer transfer, uint64_t sequence) {
    LiveValue copied[COPIED_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < live->count && count < COPIED_LIMIT; i++) {
        if (is_visible(&live->values[i], transfer.from, sequence)) {
            copied[count] = live->values[i];
            copied[count].extent = copied_extent(live->values[i].extent, transfer);
            copied[count].tensor = transfer.to.begin;
            copied[count++].sequence = sequence;
        }
    }
    if (transfer.dense) {
        live_values_forget(live, transfer.to, sequence);
    }
    for (size_t i = 0; i < count && transfer.to.begin < transfer.to.end; i++) {
        live_values_add(live, copied[i]);
    }
}
