// Gets libfirstnan.so into the programs that this process starts.
#ifndef FIRSTNAN_TOOL_RUN_PRELOAD_H
#define FIRSTNAN_TOOL_RUN_PRELOAD_H

#include <stdbool.h>

// Returns the library's real path, to be freed, or NULL after telling the user why.
char *preload_find_library(void);

// Adds the library to LD_PRELOAD, through a link in `scratch_folder` if the loader cannot take its
// own path. Returns false after telling the user why.
bool preload_library(const char *scratch_folder);

#endif
