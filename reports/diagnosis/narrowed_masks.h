// A mask of zeros and -1e9 is finite in f32, and turns into -Inf in the op that narrows it to half.
// That op sees an overflow, and only its operands tell that it was meant.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_NARROWED_MASKS_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_NARROWED_MASKS_H

#include "reports/diagnosis/observations.h"

// The latest mask that an operator was seen to narrow. It serves for calls that come without
// ranges.
typedef struct {
    uint64_t address; // 0 if there was none
    uint64_t masked;  // its elements that are not 0
    bool is_in_range; // of the output's format, as its lowest value is
} NarrowedMask;

// Marks as chosen the -Inf values that the call made by narrowing a mask. `outputs` is a copy of
// the result's.
void mark_narrowed_masks(const CallResult *result, OutputResult *outputs, NarrowedMask *latest);

// For a clean call: a mask of the lowest value may overflow only in a later one.
void remember_lowest_mask(const CallResult *result, NarrowedMask *latest);

#endif
