// A notice is the name, a line feed and the JSON, up to the end of the stream.
#include "reports/notice.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "reports/text.h"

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

static bool attach(int end, const struct sockaddr_un *address, bool is_listener) {
    const struct sockaddr *plain = (const struct sockaddr *)address;
    if (is_listener) {
        return bind(end, plain, sizeof *address) == 0 && listen(end, SOMAXCONN) == 0;
    }
    limit_waits(end);
    return TEMP_FAILURE_RETRY(connect(end, plain, sizeof *address)) == 0;
}

// An address holds only 108 bytes, so it names the folder by a descriptor.
static int open_end(const char *folder, bool is_listener) {
    int directory = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        return -1;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/notices", directory);
    int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (end >= 0 && !attach(end, &address, is_listener)) {
        close_keeping_errno(end);
        end = -1;
    }
    close_keeping_errno(directory);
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

bool notice_send(const char *folder, const char *name, const char *json) {
    int connection = open_end(folder, false);
    if (connection < 0) {
        return false;
    }
    char none;
    bool taken = send_all(connection, name) && send_all(connection, "\n") &&
                 send_all(connection, json) && shutdown(connection, SHUT_WR) == 0 &&
                 TEMP_FAILURE_RETRY(read(connection, &none, 1)) == 0;
    close_keeping_errno(connection);
    return taken;
}

int notice_listen(const char *folder) {
    return open_end(folder, true);
}

bool notice_receive(int connection, Notice *notice) {
    limit_waits(connection);
    Text text = {0};
    char piece[4096];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(connection, piece, sizeof piece))) > 0) {
        text_add_bytes(&text, piece, (size_t)got);
    }
    char *name = text_finish(&text);
    char *end_of_name = name ? strchr(name, '\n') : NULL;
    if (!end_of_name) {
        free(name);
        return false;
    }
    *end_of_name = '\0';
    *notice = (Notice){name, end_of_name + 1};
    return true;
}
