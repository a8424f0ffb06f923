// What a program's file tells of whether the preload will reach it. These functions allocate
// nothing and take no lock, so they are safe in a signal handler and after a vfork.
#ifndef FIRSTNAN_BASE_PROGRAM_FILE_H
#define FIRSTNAN_BASE_PROGRAM_FILE_H

#include <limits.h>
#include <stdbool.h>

// The file that execvp would run for `name`.
bool program_file_find(const char *name, char path[PATH_MAX]);

// Why the program will not load the library, as in "is statically linked". NULL if nothing shows
// that, or it cannot be run at all. A script is judged by its interpreter.
const char *program_file_obstacle(const char *path);

#endif
