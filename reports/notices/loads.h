// Shows that a process has loaded the library after all, as when a static launcher execs a dynamic
// program. Once such a launcher has been seen, each process that loads the library leaves an empty
// file in the command's private folder. None of these functions allocates.
#ifndef FIRSTNAN_REPORTS_NOTICES_LOADS_H
#define FIRSTNAN_REPORTS_NOTICES_LOADS_H

#include <stdbool.h>
#include <sys/types.h>

// A process's ID and start time, which an exec keeps and no later process has. Empty if unknown.
typedef struct {
    char text[40];
} ProcessKey;

ProcessKey process_key(pid_t pid);

// Has loads recorded from now on.
void loads_watch(const char *folder);

// Records this process's load, if they are watched. It keeps errno.
void loads_record(const char *folder);

// The process is about to exec a program that will not load the library.
void loads_forget(const char *folder, const ProcessKey *process);

// `process` is a key's text.
bool loads_include(const char *folder, const char *process);

#endif
