// On the socket, a notice is the name, a line feed and the JSON, up to the end of the stream. The
// notice of an escape has an empty name, and then a line each for the obstacle, the process and the
// program's path.
#include "reports/notices/notice.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"

static void limit_waits(int connection) {
    const struct timeval patience = {.tv_sec = 10};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

static void close_keeping_errno(int descriptor) {
    int error = errno;
    close(descriptor);
    errno = error;
}

// Once the command has ended, anyone can listen at its abstract address.
static bool is_trusted(int connection) {
    struct ucred peer;
    errno = EACCES;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

static int open_end(const struct sockaddr_un *address, bool is_listener) {
    const struct sockaddr *plain = (const struct sockaddr *)address;
    int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (end < 0) {
        return -1;
    }
    if (!is_listener) {
        limit_waits(end);
    }
    if (is_listener ? bind(end, plain, sizeof *address) == 0 && listen(end, SOMAXCONN) == 0
                    : TEMP_FAILURE_RETRY(connect(end, plain, sizeof *address)) == 0) {
        return end;
    }
    close_keeping_errno(end);
    return -1;
}

// An address holds only 108 bytes, so it names the folder by a descriptor.
static int open_in_folder(const char *folder, bool is_listener) {
    int directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        return -1;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/notices", directory);
    int end = open_end(&address, is_listener);
    close_keeping_errno(directory);
    return end;
}

static int open_abstract(const char *folder, bool is_listener) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path + 1, basename(folder), sizeof address.sun_path - 2);
    int end = open_end(&address, is_listener);
    if (end >= 0 && !is_listener && !is_trusted(end)) {
        close_keeping_errno(end);
        return -1;
    }
    return end;
}

static bool send_all(int connection, const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(connection, text, left, MSG_NOSIGNAL));
        if (sent < 0) {
            return false;
        }
        text += sent;
        left -= (size_t)sent;
    }
    return true;
}

// `pieces` ends with NULL.
static bool send_pieces(const char *folder, const char *const *pieces) {
    int connection = open_in_folder(folder, false);
    connection = connection >= 0 || errno == EAGAIN ? connection : open_abstract(folder, false);
    if (connection < 0) {
        return false;
    }
    while (*pieces && send_all(connection, *pieces)) {
        pieces++;
    }
    char none;
    bool taken = !*pieces && shutdown(connection, SHUT_WR) == 0 &&
                 TEMP_FAILURE_RETRY(read(connection, &none, 1)) == 0;
    close_keeping_errno(connection);
    return taken;
}

bool notice_send(const char *folder, const char *name, const char *json) {
    return send_pieces(folder, (const char *[]){name, "\n", json, NULL});
}

void notice_send_escape(const char *folder, const char *process, const char *program,
                        const char *obstacle) {
    send_pieces(folder, (const char *[]){"\n", obstacle, "\n", process, "\n", program, NULL});
}

void notice_listen(const char *folder, int listeners[NOTICE_LISTENERS]) {
    listeners[0] = open_in_folder(folder, true);
    listeners[1] = open_abstract(folder, true);
}

bool notice_receive(int connection, Notice *notice) {
    limit_waits(connection);
    Text text = {0};
    char piece[4096];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(connection, piece, sizeof piece))) > 0) {
        text_add_bytes(&text, piece, (size_t)got);
    }
    char *whole = text_finish(&text);
    bool is_escape = whole && whole[0] == '\n';
    if (is_escape) {
        memmove(whole, whole + 1, strlen(whole));
    }
    char *end_of_name = whole ? strchr(whole, '\n') : NULL;
    char *last_break = end_of_name && is_escape ? strchr(end_of_name + 1, '\n') : end_of_name;
    if (!last_break) {
        free(whole);
        return false;
    }
    *end_of_name = *last_break = '\0';
    *notice = (Notice){whole, last_break + 1, is_escape, is_escape ? end_of_name + 1 : NULL};
    return true;
}
