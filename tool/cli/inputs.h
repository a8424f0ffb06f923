// Loads the files that a user names. Each function says why if it fails. The path "-" is
// standard input.
#ifndef FIRSTNAN_TOOL_CLI_INPUTS_H
#define FIRSTNAN_TOOL_CLI_INPUTS_H

#include "reports/suppress/suppressions.h"

// What to call it in a message.
const char *input_name(const char *path);

// False if more than one is standard input. A path may be NULL.
bool inputs_can_all_be_read(const char *const *paths, size_t count);

bool load_report(const char *path, Report *report);

// A NULL path gives none.
bool load_suppressions(const char *path, Suppressions *suppressions);

// That, for `run`. It also tells the library where they are, wherever the program goes.
bool load_and_share_suppressions(const char *path, Suppressions *suppressions);

void apply_suppressions(const Suppressions *suppressions, Report *report);

#endif
