// Joins the reports of several processes into one.
#ifndef FIRSTNAN_REPORTS_MERGE_MERGE_H
#define FIRSTNAN_REPORTS_MERGE_MERGE_H

#include "reports/model/report.h"

// Moves what `part` holds into `whole`, whose own process and minimum coverage stay, and frees
// `part`. False when memory runs out; `whole` is then valid, but lacks some of the part.
bool report_merge(Report *whole, Report *part);

// Whether `a` happened first, as far as two findings of the report can tell.
bool finding_comes_before(const Report *report, const Finding *a, const Finding *b);

#endif
