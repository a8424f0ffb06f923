// An escape is a process of the command that firstnan could not check. Each is a problem in the
// report, unless --ignore-process names it, and then it is only recorded.
#ifndef FIRSTNAN_TOOL_RUN_ESCAPES_H
#define FIRSTNAN_TOOL_RUN_ESCAPES_H

#include "reports/model/report.h"
#include "tool/run/descendants.h"

// `ignored` holds shell patterns for a program's name.
void escapes_add_program(Report *report, const Strings *ignored, const char *path,
                         const char *obstacle);

// Waits a moment for the processes that outlive the command, and returns those that still run.
Descendants escapes_await(const Strings *ignored, const Descendants *inherited);
void escapes_add_running(Report *report, const Strings *ignored, const Descendants *running);

#endif
