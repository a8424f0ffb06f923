// What there is to say about how much of a run was checked.
#ifndef FIRSTNAN_REPORTS_RENDER_COVERAGE_OUTLINE_H
#define FIRSTNAN_REPORTS_RENDER_COVERAGE_OUTLINE_H

#include "reports/render/outline.h"

// Adds a heading that says why the run is incomplete, and how to accept that.
void outline_incomplete(Outline *outline);

// Adds the share of ops that were checked, with problems, unchecked operators, ranks and the audit.
void outline_coverage(Outline *outline);

void outline_unused_suppressions(Outline *outline);

// The largest number with two decimals that the coverage reaches, so 99.999 never reads as 100.
double percent_rounded_down(Coverage coverage);

#endif
