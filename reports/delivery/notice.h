// How a process hands an excerpt of its report to `firstnan run` at once: through a Unix socket in
// the command's private folder. That needs no room on any disk, and tells when it has been taken.
// A second socket, with an abstract address, serves when the folder has been cleaned. The first is
// still needed by a process in another network namespace.
#ifndef FIRSTNAN_REPORTS_DELIVERY_NOTICE_H
#define FIRSTNAN_REPORTS_DELIVERY_NOTICE_H

#include <stdbool.h>

typedef struct {
    char *name;       // of the process's own file in the folder; freeing it frees `json` too
    const char *json; // it may be empty, or cut short if the sender was killed
    bool is_escape;   // then those two are the obstacle and the program
} Notice;

enum {
    NOTICE_LISTENERS = 2
};

// Returns once the command has dealt with it. False with errno set if there is no command, and
// with EAGAIN if that has not answered for several seconds.
bool notice_send(const char *folder, const char *name, const char *json);

// Tells of a program that will not load the library. It allocates nothing.
void notice_send_escape(const char *folder, const char *program, const char *obstacle);

// Sockets to accept senders on; -1 for one that cannot be had. Any user can connect to them.
void notice_listen(const char *folder, int listeners[NOTICE_LISTENERS]);

// The sender waits until the connection is closed.
bool notice_receive(int connection, Notice *notice);

#endif
