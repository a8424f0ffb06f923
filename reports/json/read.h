// Reads a report back from its JSON. Unknown keys are ignored, and so are those that follow from
// others, such as the verdict.
#ifndef FIRSTNAN_REPORTS_JSON_READ_H
#define FIRSTNAN_REPORTS_JSON_READ_H

#include "base/text_file.h"
#include "reports/model/report.h"

enum {
    REPORT_MAX_MEBIBYTES = 1024
};

// On failure the report is left empty.
bool report_from_json(const char *text, Report *report, ReadError *error);
bool report_load(const char *path, Report *report, ReadError *error);

#endif
