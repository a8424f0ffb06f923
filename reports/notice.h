// How a process hands an excerpt of its report to `firstnan run` at once: through a Unix socket in
// the command's private folder. That needs no room on any disk, and tells when it has been taken.
#ifndef FIRSTNAN_REPORTS_NOTICE_H
#define FIRSTNAN_REPORTS_NOTICE_H

#include <stdbool.h>

typedef struct {
    char *name;       // of the process's own file in the folder; freeing it frees `json` too
    const char *json; // it may be empty, or cut short if the sender was killed
} Notice;

// Returns once the command has dealt with it. False with errno set if there is no command, and
// with EAGAIN if that has not answered for several seconds.
bool notice_send(const char *folder, const char *name, const char *json);

// A socket to accept senders on, or -1.
int notice_listen(const char *folder);

// The sender waits until the connection is closed.
bool notice_receive(int connection, Notice *notice);

#endif
