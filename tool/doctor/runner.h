// Runs the checkup program, alone or under firstnan, and keeps what it printed.
#ifndef FIRSTNAN_TOOL_DOCTOR_RUNNER_H
#define FIRSTNAN_TOOL_DOCTOR_RUNNER_H

#include <stdbool.h>

#include "base/string_list.h"

typedef struct {
    char *checkup, *folder, *output_path, *errors_path, *report_path;
    bool logs;      // FIRSTNAN_LOG is on, so the runs write to the doctor's standard error
    Strings output; // the lines of the last run
} Runner;

// Returns false after telling the user why. The runner starts zeroed, and is closed in either case.
bool runner_open(Runner *runner, const char *library);
void runner_close(Runner *runner);

// These return one of the statuses of checkup.h. After a failure, the last line says what went
// wrong.
int runner_run_alone(Runner *runner, const char *task);
int runner_run_checked(Runner *runner, const char *option, const char *task);
const char *runner_last_line(const Runner *runner);

#endif
