// Sets a test up to use the firstnan command from a shell, with no CUDA and an empty library.
//
// `firstnan` is on the PATH, installed in ../prefix. TMPDIR is ../tmp. `./leave NAME...` stands for
// a CUDA program: it leaves the files NAME.json as its processes' reports. There are `clean`,
// `bad`, and `half`, of which half was checked.
#ifndef FIRSTNAN_TESTS_UNIT_TOOL_COMMAND_H
#define FIRSTNAN_TESTS_UNIT_TOOL_COMMAND_H

#include "reports/model/report.h"
#include "tests/unit/support/scratch.h"

// A suite's `.init`, to go with `scratch_leave`.
void command_set_up(void);

// A file that was built beside the tests.
const char *built(const char *name);

void save(Report report, const char *path);
Report load(const char *path);

// The text with each fact on one line, wherever it was wrapped.
const char *unwrapped(const char *text);

void assert_status(Outcome outcome, int status);
void assert_no_litter(void);

#endif
