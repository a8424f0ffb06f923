// Gathers what a finding says about its call. What is false ran out of memory.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_EVIDENCE_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_EVIDENCE_H

#include "reports/diagnosis/causes.h"
#include "reports/diagnosis/steps.h"

typedef struct {
    const Report *report;
    const Memory *memory;
    const StepClock *clock;
    const CallResult *result;
} Scene;

// Call it before the op's own writes are noted.
bool evidence_gather(Finding *finding, const Scene *scene, const Blame *blame);

// Whether the call was looked at closely enough to give its inputs' ranges.
bool evidence_has_ranges(const CallResult *result);

// Takes a later call's ranges: all of them, or only those that are still unknown.
bool evidence_take_ranges(Finding *finding, const CallResult *result, bool replace);

#endif
