// The calls that leave a program without running its exit handlers. They may be made from a signal
// handler or the child of a vfork, so the hooks take no lock and look nothing up.
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/hooks/process/inheritance.h"
#include "inject/session.h"
#include "inject/system/loader.h"

#define EXPORTED __attribute__((visibility("default")))

static struct {
    void (*exit)(int);
    int (*execve)(const char *, char *const[], char *const[]);
    int (*execvpe)(const char *, char *const[], char *const[]);
    int (*fexecve)(int, char *const[], char *const[]);
} next;

// Another library's constructor may need them sooner, and then calls this itself.
__attribute__((constructor)) static void find_next(void) {
    if (!next.fexecve) {
        next.exit = loader_find(RTLD_NEXT, "_exit");
        next.execve = loader_find(RTLD_NEXT, "execve");
        next.execvpe = loader_find(RTLD_NEXT, "execvpe");
        next.fexecve = loader_find(RTLD_NEXT, "fexecve");
    }
}

EXPORTED void _exit(int status) {
    session_exit_abruptly(status & 0xff);
    if (next.exit) {
        next.exit(status);
    }
    for (;;) {
        syscall(SYS_exit_group, status);
    }
}

EXPORTED void _Exit(int status) {
    _exit(status);
}

static void examine(const char *path) {
    const char *obstacle = inheritance_examine(path);
    if (obstacle) {
        inheritance_tell(getpid(), path, obstacle);
    }
}

static void before_exec(void) {
    find_next();
    session_exec_begins();
}

static int after_exec(int result) {
    session_exec_failed();
    return result;
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[]) {
    char *room[inheritance_room(envp)];
    examine(path);
    before_exec();
    return after_exec(next.execve(path, argv, inheritance_complete(envp, room)));
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[]) {
    char *room[inheritance_room(envp)];
    char path[PATH_MAX];
    examine(inheritance_find(file, path));
    before_exec();
    return after_exec(next.execvpe(file, argv, inheritance_complete(envp, room)));
}

// `path` is relative to `descriptor`, or is empty to mean that file itself.
static void examine_at(int descriptor, const char *path) {
    if (descriptor == AT_FDCWD || !inheritance_can_read(path) || path[0] == '/') {
        examine(path);
        return;
    }
    char link[32];
    char whole[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    ssize_t length = readlink(link, whole, sizeof whole);
    if (length > 0 && length + strlen(path) + 2 <= sizeof whole) {
        stpcpy(stpcpy(whole + length, *path ? "/" : ""), path);
        examine(whole);
    }
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[]) {
    char *room[inheritance_room(envp)];
    examine_at(fd, "");
    before_exec();
    return after_exec(next.fexecve(fd, argv, inheritance_complete(envp, room)));
}

// The C library has had execveat only since 2.34, so this makes the system call itself.
EXPORTED int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags) {
    char *room[inheritance_room(envp)];
    examine_at(fd, path);
    before_exec();
    return after_exec(
        (int)syscall(SYS_execveat, fd, path, argv, inheritance_complete(envp, room), flags));
}

EXPORTED int execv(const char *path, char *const argv[]) {
    return execve(path, argv, environ);
}

EXPORTED int execvp(const char *file, char *const argv[]) {
    return execvpe(file, argv, environ);
}

typedef int Exec(const char *, char *const[], char *const[]);

// `rest` runs up to a NULL, and then has the environment if `has_environment`.
static int exec_list(Exec *exec, const char *program, const char *first, va_list rest,
                     bool has_environment) {
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *)) {
        count++;
    }
    va_end(counted);
    char **argv = alloca(count * sizeof *argv);
    for (size_t i = 0; i < count; i++) {
        argv[i] = i == 0 ? (char *)first : va_arg(rest, char *);
    }
    return exec(program, argv, has_environment ? va_arg(rest, char *const *) : environ);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `program` is declared
#define LIST_FORM(name, program, exec, has_environment)                                            \
    EXPORTED int name(const char *program, const char *arg, ...) {                                 \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = exec_list(exec, program, arg, rest, has_environment);                         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

LIST_FORM(execl, path, execve, false)
LIST_FORM(execle, path, execve, true)
LIST_FORM(execlp, file, execvpe, false)
