// A short way into the tracker for nearly all the calls of a healthy run. It leaves the same report
// as tracker_add would.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_QUIET_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_QUIET_H

#include "reports/diagnosis/tracker.h"

// Whether no NaN or Inf is being followed, and the operator is known and has never made one.
bool tracker_is_quiet(const Tracker *tracker, size_t operator_index);

// Only if it is. False when memory runs out.
bool tracker_add_quiet(Tracker *tracker, const QuietResult *result);

#endif
