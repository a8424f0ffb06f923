// Where in memory the NaN and Inf of each origin are now, so that an op that reads them is known
// for a victim. The set is bounded: a value that is dropped makes its next reader look like one
// more origin, and never hides one.
#ifndef FIRSTNAN_REPORTS_LIVE_VALUES_H
#define FIRSTNAN_REPORTS_LIVE_VALUES_H

#include "reports/report.h"

enum {
    LIVE_VALUES_LIMIT = 1024
};

// Device addresses from `begin` up to, but not including, `end`.
typedef struct {
    uint64_t begin, end;
} Extent;

static inline bool extents_overlap(Extent a, Extent b) {
    return a.begin < a.end && b.begin < b.end && a.begin < b.end && b.begin < a.end;
}

// Names a finding: its repeats fold by these two.
typedef struct {
    size_t operator_index;
    BadValue value;
} Origin;

typedef struct {
    Extent extent;
    Origin origin;
    size_t writer;     // the operator that put them here: the origin's, or a victim's
    uint64_t tensor;   // the address at which the operand or copy that holds them starts
    uint64_t sequence; // of the op or copy that did
} LiveValue;

typedef struct {
    size_t count;
    LiveValue values[LIVE_VALUES_LIMIT]; // oldest first
} LiveValues;

// A copy or a fill, or with an empty source the end of an allocation.
typedef struct {
    Extent to, from;
    bool dense; // no gaps in either, so bytes keep their offsets and all of `to` is replaced
} Transfer;

// Results can arrive out of order, so each function takes the sequence number of the op that
// asks, and sees only what was written before it.
void live_values_add(LiveValues *live, LiveValue value);
const LiveValue *live_values_find(const LiveValues *live, Extent extent, uint64_t sequence);
void live_values_forget(LiveValues *live, Extent extent, uint64_t sequence);
void live_values_forget_tensor(LiveValues *live, uint64_t tensor, uint64_t sequence);
void live_values_transfer(LiveValues *live, Transfer transfer, uint64_t sequence);

#endif
