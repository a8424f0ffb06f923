// Where in memory each origin's NaN and Inf are now, so that an op that reads them is known to be a
// victim. The set is bounded. Dropping a value makes its next reader look like one more origin, and
// never hides an origin.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_LIVE_VALUES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_LIVE_VALUES_H

#include "reports/diagnosis/observations.h"

#define ANY_WRITER SIZE_MAX

enum {
    LIVE_VALUES_LIMIT = 1024
};

typedef struct Episode Episode;

typedef struct {
    Extent extent; // from the first of them to the last
    Episode *episode;
    ValueSet values;
    bool is_doubtful;  // probably overwritten, so it counts only for an op seen to load it
    size_t writer;     // the operator that put them here: the origin's, or a victim's
    uint64_t tensor;   // the address at which the operand or copy that holds them starts
    uint64_t sequence; // of the op or copy that put them here
} LiveValue;

typedef struct {
    size_t count;
    bool has_dropped;
    LiveValue values[LIVE_VALUES_LIMIT]; // oldest first
} LiveValues;

// Results can arrive out of order, so each function takes the sequence number of the op that
// asks, and sees only what was written before it.
static inline bool live_value_is_in(const LiveValue *value, Extent extent, uint64_t sequence) {
    return value->sequence < sequence && extents_overlap(value->extent, extent);
}

void live_values_add(LiveValues *live, LiveValue value);
void live_values_forget(LiveValues *live, Extent extent, uint64_t sequence);

// Marks as doubtful the values that lie within `extent`, or that were written through `tensor` if
// that is not 0.
void live_values_doubt(LiveValues *live, Extent extent, uint64_t tensor, uint64_t sequence);

// Carries values along a copy, and forgets those that it replaces.
void live_values_transfer(LiveValues *live, Transfer transfer, uint64_t sequence);

// Whether any of an episode's values is surely still there.
bool live_values_hold(const LiveValues *live, const Episode *episode);

// Moves values from one episode to another: those that `writer` wrote, or all with ANY_WRITER.
void live_values_hand_over(LiveValues *live, size_t writer, const Episode *from, Episode *to);

#endif
