#include "reports/diagnosis/live_values.h"

#include <string.h>

enum {
    COPIED_LIMIT = 64 // values that one copy carries along
};

static void remove_at(LiveValues *live, size_t index) {
    live->count--;
    memmove(&live->values[index], &live->values[index + 1],
            (live->count - index) * sizeof(LiveValue));
}

static void make_room(LiveValues *live) {
    size_t index = 0;
    while (index < live->count && !live->values[index].is_doubtful) {
        index++;
    }
    remove_at(live, index < live->count ? index : 0);
    live->has_dropped = true;
}

void live_values_add(LiveValues *live, LiveValue value) {
    if (live->count == LIVE_VALUES_LIMIT) {
        make_room(live);
    }
    live->values[live->count++] = value;
}

// Forgetting the middle of a value splits it in two. If the set is full, the value stays whole.
void live_values_forget(LiveValues *live, Extent extent, uint64_t sequence) {
    for (size_t i = live->count; i-- > 0;) {
        if (!live_value_is_in(&live->values[i], extent, sequence)) {
            continue;
        }
        Extent *held = &live->values[i].extent;
        if (extent.begin <= held->begin && held->end <= extent.end) {
            remove_at(live, i);
        } else if (extent.begin <= held->begin) {
            held->begin = extent.end;
        } else if (held->end <= extent.end) {
            held->end = extent.begin;
        } else if (live->count < LIVE_VALUES_LIMIT) {
            live->values[live->count] = live->values[i];
            live->values[live->count++].extent.begin = extent.end;
            held->end = extent.begin;
        }
    }
}

void live_values_doubt(LiveValues *live, Extent extent, uint64_t tensor, uint64_t sequence) {
    for (size_t i = 0; i < live->count; i++) {
        LiveValue *value = &live->values[i];
        bool is_within = extent.begin <= value->extent.begin && value->extent.end <= extent.end;
        value->is_doubtful |=
            value->sequence < sequence && (is_within || (tensor && value->tensor == tensor));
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
    for (size_t i = 0; i < live->count; i++) {
        if (!live_value_is_in(&live->values[i], transfer.from, sequence)) {
            continue;
        }
        if (count == COPIED_LIMIT) {
            live->has_dropped = true;
            break;
        }
        copied[count] = live->values[i];
        copied[count].extent = copied_extent(live->values[i].extent, transfer);
        copied[count].tensor = transfer.to.begin;
        copied[count++].sequence = sequence;
    }
    if (transfer.dense) {
        live_values_forget(live, transfer.to, sequence);
    } else {
        live_values_doubt(live, transfer.to, 0, sequence);
    }
    for (size_t i = 0; i < count && transfer.to.begin < transfer.to.end; i++) {
        live_values_add(live, copied[i]);
    }
}

bool live_values_hold(const LiveValues *live, const Episode *episode) {
    for (size_t i = 0; i < live->count; i++) {
        if (live->values[i].episode == episode && !live->values[i].is_doubtful) {
            return true;
        }
    }
    return false;
}

void live_values_hand_over(LiveValues *live, size_t writer, const Episode *from, Episode *to) {
    for (size_t i = 0; i < live->count; i++) {
        LiveValue *value = &live->values[i];
        if (value->episode == from && (writer == ANY_WRITER || value->writer == writer)) {
            value->episode = to;
        }
    }
}
