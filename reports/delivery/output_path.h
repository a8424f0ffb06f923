// Turns the user's pattern for the report's path into the path.
#ifndef FIRSTNAN_REPORTS_DELIVERY_OUTPUT_PATH_H
#define FIRSTNAN_REPORTS_DELIVERY_OUTPUT_PATH_H

#include "reports/model/report.h"

// Expands %p (the process ID), %h (the host name), %q{VAR} (a variable) and %%. The result is to
// be freed, and is absolute, so that a later chdir does not move it. On failure it is NULL, and
// `*error` is a constant phrase that says why.
char *output_path_expand(const char *pattern, const char **error);

// Expands the pattern for this process's own report. In a job of several ranks it adds `.RANK`
// before the extension, unless the pattern already tells ranks apart or the path is a stream.
char *output_path_of_process(const char *pattern, const char **error);

// Returns `path` with the separator and the number before its extension, to be freed, or NULL when
// it runs out of memory.
char *output_path_with_number(const char *path, char separator, unsigned number);

// A numbered name for a second output, such as nan-2.json. The number comes before any rank, as in
// nan-2.0.json, so that the name does not match nan.*.json. It is to be freed, or NULL.
char *output_path_beside(const char *path, unsigned number);

// The rank that a path is named after, as nan.2.json is.
Rank output_path_rank(const char *path);

#endif
