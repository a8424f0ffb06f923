// The page that `run --html` writes beside the JSON report.
#ifndef FIRSTNAN_TOOL_HTML_FILE_H
#define FIRSTNAN_TOOL_HTML_FILE_H

#include "reports/report.h"

// Each is false after telling the user why not. The paths are absolute.
bool html_file_spares_report(const char *path, const char *report_path);
bool html_file_save(const Report *report, const char *path);

#endif
