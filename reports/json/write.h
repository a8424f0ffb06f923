// A report as JSON text, as docs/reference/report.md describes it. stream.h says why not with
// cJSON.
#ifndef FIRSTNAN_REPORTS_JSON_WRITE_H
#define FIRSTNAN_REPORTS_JSON_WRITE_H

#include "reports/json/stream.h"
#include "reports/model/report.h"

// The text, to be freed, or NULL if memory runs out.
char *report_to_json(const Report *report);

// Replaces `path` by that text, as `file_replace` does. False, with errno set, on failure.
bool report_save(const Report *report, const char *path);

// Adds a member for each figure to the object that is open. The trace shares these with the report.
void write_figures(JsonStream *json, Figures figures);

#endif
