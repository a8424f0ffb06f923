// A notice is an excerpt of a process's report, sent at once to `firstnan run` through a Unix
// socket in the command's private folder. That needs no disk space, and the sender learns when it
// has arrived. A second socket, with an abstract address, still works if the folder has been
// deleted. The first is needed by a process in another network namespace.
#ifndef FIRSTNAN_REPORTS_NOTICES_NOTICE_H
#define FIRSTNAN_REPORTS_NOTICES_NOTICE_H

#include <stdbool.h>

typedef struct {
    char *name;          // of the process's own file in the folder; freeing it frees `json` too
    const char *json;    // it may be empty, or cut short if the sender was killed
    bool is_escape;      // then `name` is the obstacle, and `json` the program's path
    const char *process; // the text of an escape's ProcessKey
} Notice;

enum {
    NOTICE_LISTENERS = 2
};

// Returns once the command has handled the notice. Returns false with errno set if there is no
// command, and with EAGAIN if the command has not answered for several seconds.
bool notice_send(const char *folder, const char *name, const char *json);

// Reports an escape: a program that will not load the library. It allocates nothing.
void notice_send_escape(const char *folder, const char *process, const char *program,
                        const char *obstacle);

// Opens the sockets on which the command accepts senders. One that cannot be opened is -1. Any user
// can connect to them.
void notice_listen(const char *folder, int listeners[NOTICE_LISTENERS]);

// The sender waits until the connection is closed.
bool notice_receive(int connection, Notice *notice);

#endif
