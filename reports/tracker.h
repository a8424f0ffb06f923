// Turns observations of a run into a report: each operator's figures, and the origins of NaN and
// Inf with their causes and fates. It knows nothing of CUDA. What is false ran out of memory.
#ifndef FIRSTNAN_REPORTS_TRACKER_H
#define FIRSTNAN_REPORTS_TRACKER_H

#include "reports/live_values.h"

enum {
    TRACKER_PATH_LIMIT = 8
};

typedef struct {
    Report report;
    LiveValues live;
    uint64_t discoveries; // grows with each new finding, and each new step of a path
} Tracker;

bool tracker_add(Tracker *tracker, const CallResult *result);

#endif
