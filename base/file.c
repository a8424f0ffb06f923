// Replaces a file by writing a temporary one beside it and renaming that.
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40 // as in Linux
};

typedef enum {
    TARGET_NEW,
    TARGET_REGULAR,
    TARGET_SPECIAL,
    TARGET_DESCRIPTOR
} TargetKind;

// Where a path leads once its links are followed.
typedef struct {
    TargetKind kind;
    char path[PATH_MAX];
    mode_t mode;    // of a TARGET_REGULAR
    int descriptor; // of a TARGET_DESCRIPTOR
} Target;

static bool fail(int error) {
    errno = error;
    return false;
}

// The length of a path up to and including its last slash.
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

// The path that `name` has when read from the folder of `path`.
static bool path_beside(char result[PATH_MAX], const char *path, const char *name) {
    int kept = name[0] == '/' ? 0 : (int)folder_length(path);
    return snprintf(result, PATH_MAX, "%.*s%s", kept, path, name) < PATH_MAX || fail(ENAMETOOLONG);
}

// A link in /proc/self/fd may lead to a regular file, but that file holds other output and must not
// be replaced.
static bool is_own_descriptor(const char *link) {
    char folder[PATH_MAX];
    struct stat actual;
    struct stat descriptors;
    return path_beside(folder, link, ".") && stat(folder, &actual) == 0 &&
           stat("/proc/self/fd", &descriptors) == 0 && actual.st_dev == descriptors.st_dev &&
           actual.st_ino == descriptors.st_ino;
}

static bool follow_link(Target *target) {
    char destination[PATH_MAX] = {0};
    char next[PATH_MAX];
    return readlink(target->path, destination, sizeof destination - 1) >= 0 &&
           path_beside(next, target->path, destination) && path_beside(target->path, "", next);
}

static bool accept_descriptor(Target *target) {
    target->kind = TARGET_DESCRIPTOR;
    target->descriptor = (int)strtol(target->path + folder_length(target->path), NULL, 10);
    return (fcntl(target->descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY || fail(EBADF);
}

static bool accept_existing(Target *target, mode_t mode) {
    if (S_ISDIR(mode) || S_ISSOCK(mode) || S_ISBLK(mode)) {
        return fail(S_ISDIR(mode) ? EISDIR : S_ISBLK(mode) ? EPERM : ENXIO);
    }
    target->kind = S_ISREG(mode) ? TARGET_REGULAR : TARGET_SPECIAL;
    target->mode = mode & ACCESSPERMS;
    return faccessat(AT_FDCWD, target->path, W_OK, AT_EACCESS) == 0;
}

// Returns false if the path cannot be a writable file.
static bool find_target(const char *path, Target *target) {
    target->kind = TARGET_NEW;
    if (!path_beside(target->path, "", path)) {
        return false;
    }
    for (int links = 0; links < MAX_LINKS; links++) {
        struct stat status;
        if (lstat(target->path, &status) != 0) {
            bool has_name = target->path[folder_length(target->path)] != '\0';
            return errno == ENOENT && has_name;
        }
        if (!S_ISLNK(status.st_mode)) {
            return accept_existing(target, status.st_mode);
        }
        if (is_own_descriptor(target->path)) {
            return accept_descriptor(target);
        }
        if (!follow_link(target)) {
            return false;
        }
    }
    return fail(ELOOP);
}

static bool is_stream(const Target *target) {
    return target->kind == TARGET_SPECIAL || target->kind == TARGET_DESCRIPTOR;
}

static bool write_all(int descriptor, const char *text) {
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written = write(descriptor, text, left);
        if (written >= 0) {
            text += written;
            left -= (size_t)written;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

// Without this, a closed pipe or a limit on file size would end the user's program with a signal
// that firstnan caused.
static bool write_without_signals(int descriptor, const char *text) {
    sigset_t signals;
    sigset_t previous;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &previous);
    bool written = write_all(descriptor, text);
    int error = errno;
    if (!written && (error == EPIPE || error == EFBIG)) {
        sigdelset(&signals, error == EPIPE ? SIGXFSZ : SIGPIPE);
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return written || fail(error);
}

static bool write_and_close(int descriptor, const char *text) {
    if (write_without_signals(descriptor, text)) {
        return close(descriptor) == 0;
    }
    int error = errno;
    close(descriptor);
    return fail(error);
}

// mkstemp is no use here: its file ignores the umask, and a threaded program cannot safely read the
// umask to correct that.
static int create_temporary(const Target *target, char path[PATH_MAX]) {
    static atomic_uint serial;
    int descriptor = -1;
    do {
        char name[64];
        snprintf(name, sizeof name, ".firstnan-%d-%u.tmp", getpid(), serial++);
        if (!path_beside(path, target->path, name)) {
            return -1;
        }
        descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

static bool replace_by_rename(const Target *target, const char *text, FilePreparation *prepare,
                              void *data) {
    char temporary[PATH_MAX];
    int descriptor = create_temporary(target, temporary);
    if (descriptor < 0) {
        return false;
    }
    if (target->kind == TARGET_REGULAR) {
        fchmod(descriptor, target->mode); // some file systems have no modes, which is no failure
    }
    if (prepare) {
        prepare(descriptor, data);
    }
    if (write_and_close(descriptor, text) && rename(temporary, target->path) == 0) {
        return true;
    }
    int error = errno;
    unlink(temporary);
    return fail(error);
}

bool file_replace(const char *path, const char *text) {
    return file_replace_after(path, text, NULL, NULL);
}

bool file_replace_after(const char *path, const char *text, FilePreparation *prepare, void *data) {
    Target target;
    if (!find_target(path, &target)) {
        return false;
    }
    if (target.kind == TARGET_DESCRIPTOR) {
        return write_without_signals(target.descriptor, text);
    }
    if (target.kind == TARGET_SPECIAL) {
        int descriptor = open(target.path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return descriptor >= 0 && write_and_close(descriptor, text);
    }
    return replace_by_rename(&target, text, prepare, data);
}

bool file_can_replace(const char *path) {
    Target target;
    if (!find_target(path, &target)) {
        return false;
    }
    if (is_stream(&target)) {
        return true;
    }
    char temporary[PATH_MAX];
    int descriptor = create_temporary(&target, temporary);
    if (descriptor < 0) {
        return false;
    }
    close(descriptor);
    unlink(temporary);
    return true;
}

bool file_follow_links(const char *path, char result[PATH_MAX]) {
    Target target;
    return find_target(path, &target) && path_beside(result, "", target.path);
}

bool file_is_stream(const char *path) {
    Target target;
    return find_target(path, &target) && is_stream(&target);
}
