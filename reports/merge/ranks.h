// What only the reports of all ranks together can tell.
#ifndef FIRSTNAN_REPORTS_MERGE_RANKS_H
#define FIRSTNAN_REPORTS_MERGE_RANKS_H

#include "reports/model/report.h"

// Returns the reason why two reports cannot be from one run, or NULL if they can.
const char *ranks_mismatch(const Ranks *a, const Ranks *b);

// A rank that both cover, if any.
Rank ranks_overlap(const Ranks *a, const Ranks *b);

bool ranks_are_complete(const Ranks *ranks);

// Call this for a report that should cover the whole job. It adds a problem if ranks are missing,
// and blames a reduction for a value that no rank put into it. Returns false when memory runs out.
bool ranks_conclude(Report *report);

#endif
