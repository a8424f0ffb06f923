// Prepares the file of --trace, which the command's processes then append to.
#ifndef FIRSTNAN_TOOL_RUN_TRACE_FILE_H
#define FIRSTNAN_TOOL_RUN_TRACE_FILE_H

#include <stdbool.h>

// Empties the file, and puts its absolute path in the environment. A NULL `path` asks for no
// trace. False, with the user told why, if the file cannot be used.
bool trace_file_prepare(const char *path);

#endif
