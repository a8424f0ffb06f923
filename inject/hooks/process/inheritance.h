// hooks/process/ follows the process as it starts other programs or ends abruptly. endings.c hooks
// exec and _exit, and lets the session save its report first. spawns.c hooks posix_spawn, system
// and popen.
//
// Both use this file, which gets the library and its settings into each new program, whatever
// environment that is given. Apart from `inheritance_wrap`, these functions are safe in a signal
// handler and after a vfork.
#ifndef FIRSTNAN_INJECT_HOOKS_PROCESS_INHERITANCE_H
#define FIRSTNAN_INJECT_HOOKS_PROCESS_INHERITANCE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// The room that `inheritance_complete` needs, in pointers. It is at least 1.
size_t inheritance_room(char *const environment[]);

// Returns `environment` if it lacks nothing, or else a completed copy in `room`.
char *const *inheritance_complete(char *const environment[], char **room);

// Returns a shell command that completes this process's environment and then runs `command`. The
// caller frees it. Returns NULL if nothing is lacking, or if memory runs out.
char *inheritance_wrap(const char *command);

// Returns false if the kernel will refuse this pointer with EFAULT, so a hook must not follow it.
bool inheritance_can_read(const void *argument);

// Returns the file that `name` stands for on the PATH, or "". This function and the next two leave
// errno unchanged.
const char *inheritance_find(const char *name, char path[PATH_MAX]);

// Returns why the program that is about to be started will not load the library, or NULL.
const char *inheritance_examine(const char *path);

// Tells `firstnan run` of that obstacle, and which process has it.
void inheritance_tell(pid_t pid, const char *path, const char *obstacle);

#endif
