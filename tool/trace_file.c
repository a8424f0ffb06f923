#include "tool/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "reports/file.h"
#include "reports/output_path.h"
#include "reports/settings.h"
#include "tool/messages.h"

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

static const char *why_unusable(const char *path, const char *report_path) {
    if (strcmp(path, report_path) == 0) {
        return "the report goes there";
    }
    if (file_is_stream(path)) {
        return "it is no regular file";
    }
    return empty_unless_in_use(path) ? NULL : strerror(errno);
}

bool trace_file_prepare(const char *pattern, const char *report_path) {
    if (!pattern) {
        return true;
    }
    const char *error = NULL;
    char *path = output_path_expand(pattern, &error);
    error = path ? why_unusable(path, report_path) : error;
    if (error) {
        print_message("cannot write the trace to %s: %s", path ? path : pattern, error);
    } else if (path) {
        pass_on(path);
    }
    free(path);
    return !error;
}
