// Why a suppression matched nothing.
#ifndef FIRSTNAN_REPORTS_SUPPRESS_UNUSED_H
#define FIRSTNAN_REPORTS_SUPPRESS_UNUSED_H

#include "base/text.h"
#include "reports/model/report.h"

// Adds a clause such as "its op's finding has fate=spread". `entry` is as in `unused_suppressions`.
void explain_unused(Text *text, const Report *report, const char *entry);

#endif
