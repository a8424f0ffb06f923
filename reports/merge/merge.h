// Joins the reports of several processes into one.
//
// report_merge moves one report at a time into the whole, and keeps the findings in order of time.
// When all have been added, ranks.c draws the conclusions that need every rank, and shared_notes.c
// folds the notes that the ranks have in common.
#ifndef FIRSTNAN_REPORTS_MERGE_MERGE_H
#define FIRSTNAN_REPORTS_MERGE_MERGE_H

#include "reports/model/report.h"

// Moves what `part` holds into `whole`, whose own process and minimum coverage stay, and frees
// `part`. Returns false when memory runs out; `whole` is then valid, but lacks some of the part.
bool report_merge(Report *whole, Report *part);

// Whether `a` happened first, as far as two findings of the report can tell.
bool finding_comes_before(const Report *report, const Finding *a, const Finding *b);

#endif
