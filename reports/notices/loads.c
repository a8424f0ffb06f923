#include "reports/notices/loads.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char WATCHED[] = "watched";

enum {
    FIELDS_FROM_NAME_TO_START = 20 // in /proc/PID/stat
};

ProcessKey process_key(pid_t pid) {
    ProcessKey key = {0};
    char path[32];
    char line[512] = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return key;
    }
    const char *field = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(file);
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++) {
        field = strchr(field + 1, ' ');
    }
    if (field) {
        snprintf(key.text, sizeof key.text, "%d-%.*s", pid, (int)strcspn(field + 1, " "),
                 field + 1);
    }
    return key;
}

// The path is empty, and so names no file, if the name is.
static const char *path_of(char path[PATH_MAX], const char *folder, const char *name) {
    return *name && snprintf(path, PATH_MAX, "%s/load-%s", folder, name) < PATH_MAX ? path : "";
}

static void create(const char *folder, const char *name) {
    char path[PATH_MAX];
    int file = open(path_of(path, folder, name), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        close(file);
    }
}

bool loads_include(const char *folder, const char *process) {
    char path[PATH_MAX];
    return access(path_of(path, folder, process), F_OK) == 0;
}

void loads_watch(const char *folder) {
    create(folder, WATCHED);
}

void loads_record(const char *folder) {
    int saved_errno = errno;
    if (loads_include(folder, WATCHED)) {
        ProcessKey own = process_key(getpid());
        create(folder, own.text);
    }
    errno = saved_errno;
}

void loads_forget(const char *folder, const ProcessKey *process) {
    char path[PATH_MAX];
    unlink(path_of(path, folder, process->text));
}
