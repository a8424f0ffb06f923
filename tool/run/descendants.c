#include "tool/run/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool/cli/messages.h"

// The file starts "PID (NAME) STATE PARENT", and a name may hold any character.
static bool describe(pid_t pid, Descendant *process) {
    char path[32];
    char line[128] = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    bool is_read = read(file, line, sizeof line - 1) > 0;
    close(file);
    const char *name = strchr(line, '('), *end = strrchr(line, ')');
    if (!is_read || !name || !end) {
        return false;
    }
    *process = (Descendant){.pid = pid, .parent = (pid_t)strtol(end + strlen(") S"), NULL, 10)};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(end - name - 1), name + 1);
    return true;
}

static bool reap_and_find_any(void) {
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0) {
    }
    return ended == 0;
}

static bool is_among(const Descendants *processes, pid_t pid) {
    for (size_t i = 0; i < processes->count; i++) {
        if (processes->items[i].pid == pid) {
            return true;
        }
    }
    return false;
}

Descendants descendants_running(const Descendants *inherited) {
    Descendants children = {0};
    DIR *listing = reap_and_find_any() ? opendir("/proc") : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        Descendant process;
        if (describe(pid, &process) && process.parent == getpid() && !is_among(inherited, pid)) {
            *(Descendant *)allocated(LIST_APPEND(&children)) = process;
        }
    }
    if (listing) {
        closedir(listing);
    }
    return children;
}

Descendants descendants_adopt(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return descendants_running(&(Descendants){0});
}

bool descendants_include(pid_t pid) {
    Descendant process = {.parent = pid};
    while (process.parent != getpid() && describe(process.parent, &process)) {
    }
    return process.parent == getpid();
}
