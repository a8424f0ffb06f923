// A mask of zeros and -1e9 is finite in f32, and turns into -Inf in the op that narrows it to half.
// That op sees an overflow, and only its operands tell that it was meant.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_NARROWED_MASKS_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_NARROWED_MASKS_H

#include "reports/diagnosis/observations.h"

// Marks as chosen the -Inf that the call made so. Ranges come with few calls, so `has_narrowed`
// keeps the answer for the operator's later ones. `outputs` is a copy of the result's.
void mark_narrowed_masks(const CallResult *result, OutputResult *outputs, bool *has_narrowed);

#endif
