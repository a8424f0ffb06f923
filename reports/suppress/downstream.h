// What the suppression of an origin means for the ops and ranks that its value reached.
// The functions that return bool return false when they run out of memory.
#ifndef FIRSTNAN_REPORTS_SUPPRESS_DOWNSTREAM_H
#define FIRSTNAN_REPORTS_SUPPRESS_DOWNSTREAM_H

#include "reports/model/report.h"

// An inferred kernel that passes a suppressed value on may hide bad values of its own behind it.
typedef struct {
    bool may_hide;
    BadValue value; // that it wrote
} Hiding;

// Returns a Hiding for each operator, to be freed, or NULL when memory runs out. `chosen` marks the
// findings to look at, or is NULL for all.
Hiding *downstream_find_hiding(const Report *report, const bool *chosen);

// Adds a problem to the report for each operator that may hide values.
bool downstream_note_hiding(Report *report, const bool *chosen);

// Removes the operator's problem, or with NULL all of them.
void downstream_accept(Report *report, const Operator *op);

// Suppresses each received value that only suppressed origins can have sent.
bool downstream_suppress_receivers(Report *report);

#endif
