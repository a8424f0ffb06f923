// Repeats fold into one finding when operator, value, cause and fate agree. The first that did
// damage begins a finding of its own.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_FOLDING_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_FOLDING_H

#include "reports/model/report.h"

// Adds a later finding's counts to those of the first.
void fold_repeat(Finding *first, const Finding *repeat);

// A zeroed one is empty. It borrows all that its findings point to.
typedef struct {
    LIST(Finding) findings;
    bool failed;
} Folding;

// Each operator's findings must be added together, preferably the latest first.
void folding_add(Folding *folding, const Finding *finding);

// Replaces the report's findings by copies, earliest first. When memory runs out it leaves them as
// they were, and returns false.
bool folding_finish(Folding *folding, Report *report);

#endif
