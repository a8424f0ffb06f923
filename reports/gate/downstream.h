// What the suppression of an origin means for the ops and ranks that its value reached. What is
// false ran out of memory, unless it asks a question.
#ifndef FIRSTNAN_REPORTS_GATE_DOWNSTREAM_H
#define FIRSTNAN_REPORTS_GATE_DOWNSTREAM_H

#include "reports/report.h"

// A scan cannot tell whether a kernel that passes a value on adds some of its own. This adds a
// problem for each such kernel behind a finding that has just been suppressed.
bool downstream_note_hiding(Report *report, const Finding *finding);

// Whether the operator is one, behind any suppressed finding; and the value that it wrote.
bool downstream_may_hide(const Report *report, size_t operator_index, BadValue *value);

// Removes the operator's problem, or with NULL all of them.
void downstream_accept(Report *report, const Operator *op);

// Suppresses what ranks received from suppressed origins alone.
bool downstream_suppress_receivers(Report *report);

#endif
