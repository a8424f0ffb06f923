// Cleans up a name that was copied from source code, a profiler or the summary.
#ifndef FIRSTNAN_REPORTS_SUPPRESS_PASTED_NAMES_H
#define FIRSTNAN_REPORTS_SUPPRESS_PASTED_NAMES_H

#include <stdbool.h>

// Sets `bare` to a copy of the pattern without quotes, "void " and a list in parentheses, and with
// a wildcard for a final "...". That is NULL if it has none of them. Returns false when memory runs
// out.
bool pasted_name_strip(const char *pattern, char **bare);

#endif
