// Gets the library and its settings into each program that this process starts, whatever
// environment it is given. Apart from `inheritance_wrap`, these are safe in a signal handler and
// after a vfork.
#ifndef FIRSTNAN_INJECT_HOOKS_PROCESS_INHERITANCE_H
#define FIRSTNAN_INJECT_HOOKS_PROCESS_INHERITANCE_H

#include <stddef.h>

// The room that `inheritance_complete` needs, in pointers. It is at least 1.
size_t inheritance_room(char *const environment[]);

// `environment` if it lacks nothing, or else a completed copy in `room`.
char *const *inheritance_complete(char *const environment[], char **room);

// A shell command that completes this process's environment and then runs `command`, to be freed.
// NULL if nothing is lacking, or memory runs out.
char *inheritance_wrap(const char *command);

// Tells `firstnan run` if the program at `path`, or `name` on the PATH, will not load the library.
// They keep errno.
void inheritance_examine(const char *path);
void inheritance_examine_on_path(const char *name);

#endif
