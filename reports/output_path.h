// Turns the user's pattern for the report's path into the path.
#ifndef FIRSTNAN_REPORTS_OUTPUT_PATH_H
#define FIRSTNAN_REPORTS_OUTPUT_PATH_H

// Expands %p (the process ID), %h (the host name), %q{VAR} (a variable) and %%. The result is to
// be freed, and is absolute, so that a later chdir does not move it. On failure it is NULL, and
// `*error` is a constant phrase that says why.
char *output_path_expand(const char *pattern, const char **error);

#endif
