// What the suppression of an origin means for the ops and ranks that its value reached. What is
// false ran out of memory.
#ifndef FIRSTNAN_REPORTS_SUPPRESS_DOWNSTREAM_H
#define FIRSTNAN_REPORTS_SUPPRESS_DOWNSTREAM_H

#include "reports/model/report.h"

// A scan cannot tell whether a kernel that passes a value on adds some of its own.
typedef struct {
    bool may_hide;
    BadValue value; // that it wrote
} Hiding;

// For each operator, whether it is such a kernel behind a suppressed finding. `chosen` says of each
// finding whether to look at it, or is NULL for all. To be freed; NULL when memory runs out.
Hiding *downstream_find_hiding(const Report *report, const bool *chosen);

// Adds a problem for each of those.
bool downstream_note_hiding(Report *report, const bool *chosen);

// Removes the operator's problem, or with NULL all of them.
void downstream_accept(Report *report, const Operator *op);

// Suppresses what ranks received from suppressed origins alone.
bool downstream_suppress_receivers(Report *report);

#endif
