// The summary with which `run` and `merge` end, on standard error.
#ifndef FIRSTNAN_TOOL_CLI_FIRST_SCREEN_H
#define FIRSTNAN_TOOL_CLI_FIRST_SCREEN_H

#include "reports/model/report.h"

// The paths are where the report and its page were saved, or NULL.
void print_first_screen(const Report *report, const char *path, const char *html_path);

#endif
