// The few lines that end a run: the verdict, what led to it, and where the whole report is.
#ifndef FIRSTNAN_REPORTS_SUMMARY_H
#define FIRSTNAN_REPORTS_SUMMARY_H

#include "reports/report.h"

// The text, to be freed, or NULL if memory runs out. Paths within `folder` are shown relative to
// it. Either may be NULL.
char *report_summary(const Report *report, const char *report_path, const char *folder);

#endif
