// Tells how the bad elements lie in an output, from their count and the places of its two ends.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_PATTERN_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_PATTERN_H

#include "reports/diagnosis/observations.h"

// Fills in `pattern` and the row. `row_length` is 0 for a kernel, whose shapes are unknown.
void pattern_find(BadOutput *output, uint64_t row_length, const CallResult *result);

#endif
