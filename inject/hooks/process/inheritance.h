// hooks/process/ follows the process as it starts other programs or ends abruptly. endings.c hooks
// exec and _exit, and lets the session save its report first. spawns.c hooks posix_spawn, system
// and popen.
//
// Both use this file, which gets the library and its settings into each new program, whatever
// environment that is given. Apart from `inheritance_wrap`, these functions are safe in a signal
// handler and after a vfork.
#ifndef FIRSTNAN_INJECT_HOOKS_PROCESS_INHERITANCE_H
#define FIRSTNAN_INJECT_HOOKS_PROCESS_INHERITANCE_H

#include <stddef.h>

// The room that `inheritance_complete` needs, in pointers. It is at least 1.
size_t inheritance_room(char *const environment[]);

// Returns `environment` if it lacks nothing, or else a completed copy in `room`.
char *const *inheritance_complete(char *const environment[], char **room);

// Returns a shell command that completes this process's environment and then runs `command`. The
// caller frees it. Returns NULL if nothing is lacking, or if memory runs out.
char *inheritance_wrap(const char *command);

// These tell `firstnan run` if the program at `path`, or `name` on the PATH, will not load the
// library. They leave errno unchanged.
void inheritance_examine(const char *path);
void inheritance_examine_on_path(const char *name);

#endif
