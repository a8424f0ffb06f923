// Loads the files that a user names. Each function says why if it fails.
#ifndef FIRSTNAN_TOOL_INPUTS_H
#define FIRSTNAN_TOOL_INPUTS_H

#include "reports/gate/suppressions.h"

bool load_report(const char *path, Report *report);

// A NULL path gives none.
bool load_suppressions(const char *path, Suppressions *suppressions);

// That, for `run`. It also tells the library where they are, wherever the program goes.
bool load_and_share_suppressions(const char *path, Suppressions *suppressions);

void apply_suppressions(const Suppressions *suppressions, Report *report);

#endif
