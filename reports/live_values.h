// Where in memory the NaN and Inf of each origin are now, so that an op that reads them is known
// for a victim. The set is bounded: a value that is dropped makes its next reader look like one
// more origin, and never hides one.
#ifndef FIRSTNAN_REPORTS_LIVE_VALUES_H
#define FIRSTNAN_REPORTS_LIVE_VALUES_H

#include "reports/diagnosis/observations.h"

enum {
    LIVE_VALUES_LIMIT = 1024
};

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

// Results can arrive out of order, so each function takes the sequence number of the op that
// asks, and sees only what was written before it.
void live_values_add(LiveValues *live, LiveValue value);
const LiveValue *live_values_find(const LiveValues *live, Extent extent, uint64_t sequence);
void live_values_forget(LiveValues *live, Extent extent, uint64_t sequence);
void live_values_forget_tensor(LiveValues *live, uint64_t tensor, uint64_t sequence);
void live_values_transfer(LiveValues *live, Transfer transfer, uint64_t sequence);

#endif
