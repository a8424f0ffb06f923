// Why a suppression matched nothing.
#ifndef FIRSTNAN_REPORTS_GATE_UNUSED_H
#define FIRSTNAN_REPORTS_GATE_UNUSED_H

#include "reports/report.h"
#include "reports/text.h"

// Adds a clause such as "its op's finding has fate=spread". `entry` is as in `unused_suppressions`.
void explain_unused(Text *text, const Report *report, const char *entry);

#endif
