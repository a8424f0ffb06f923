#include "tool/run/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "settings/settings.h"
#include "tool/cli/messages.h"

// Ranks that are started separately may name the same file. Each firstnan holds a shared lock on it
// until it ends, and only one that finds itself alone empties it.
static bool empty_unless_in_use(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
        return false;
    }
    bool is_in_use = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_in_use && ftruncate(file, 0) != 0) {
        return false;
    }
    flock(file, LOCK_SH);
    return true;
}

// The library expands the variable again.
static void pass_on(const char *path) {
    Text pattern = {0};
    for (; *path; path++) {
        text_add_bytes(&pattern, *path == '%' ? "%%" : path, *path == '%' ? 2 : 1);
    }
    char *value = allocated(text_finish(&pattern));
    if (setenv(setting_variable(SETTING_TRACE), value, true) != 0) {
        exit_out_of_memory();
    }
    free(value);
}

bool trace_file_prepare(const char *path) {
    if (!path) {
        return true;
    }
    bool is_stream = file_is_stream(path);
    if (is_stream || !empty_unless_in_use(path)) {
        print_message("cannot write the trace to %s: %s", path,
                      is_stream ? "it is no regular file" : strerror(errno));
        return false;
    }
    pass_on(path);
    return true;
}
