// Loads the files that a user names. Each function says why if it fails. The path "-" is
// standard input.
#ifndef FIRSTNAN_TOOL_CLI_INPUTS_H
#define FIRSTNAN_TOOL_CLI_INPUTS_H

#include "reports/suppress/suppressions.h"

// Returns the name of the input for use in a message.
const char *input_name(const char *path);

// Returns false if more than one path is standard input. A path may be NULL.
bool inputs_can_all_be_read(const char *const *paths, size_t count);

bool load_report(const char *path, Report *report);

// A NULL path loads no suppressions.
bool load_suppressions(const char *path, Suppressions *suppressions);

// Loads the suppressions for `run`, and passes their absolute path to the library.
bool load_and_share_suppressions(const char *path, Suppressions *suppressions);

void apply_suppressions(const Suppressions *suppressions, Report *report);

#endif
