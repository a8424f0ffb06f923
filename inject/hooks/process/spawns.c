// The C library's functions that start a child. None of them goes through the hooks on exec.
#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

#include "inject/hooks/process/inheritance.h"
#include "inject/system/loader.h"

#define EXPORTED __attribute__((visibility("default")))

static struct {
    __typeof__(posix_spawn) *spawn, *spawn_on_path;
    __typeof__(system) *system;
    __typeof__(popen) *popen;
} next;

// Another library's constructor may need them sooner, and then calls this itself.
__attribute__((constructor)) static void find_next(void) {
    if (!next.popen) {
        next.spawn = loader_find(RTLD_NEXT, "posix_spawn");
        next.spawn_on_path = loader_find(RTLD_NEXT, "posix_spawnp");
        next.system = loader_find(RTLD_NEXT, "system");
        next.popen = loader_find(RTLD_NEXT, "popen");
    }
}

static int spawn(bool is_on_path, pid_t *pid, const char *program,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const argv[], char *const envp[]) {
    char *room[inheritance_room(envp)];
    char found[PATH_MAX];
    pid_t own;
    pid = pid ? pid : &own;
    find_next();
    const char *path = is_on_path ? inheritance_find(program, found) : program;
    const char *obstacle = inheritance_examine(path);
    int error = (is_on_path ? next.spawn_on_path : next.spawn)(
        pid, program, actions, attributes, argv, inheritance_complete(envp, room));
    if (error == 0 && obstacle) {
        inheritance_tell(*pid, path, obstacle);
    }
    return error;
}

EXPORTED int posix_spawn(pid_t *pid, const char *path,
                         const posix_spawn_file_actions_t *file_actions,
                         const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    return spawn(false, pid, path, file_actions, attrp, argv, envp);
}

EXPORTED int posix_spawnp(pid_t *pid, const char *file,
                          const posix_spawn_file_actions_t *file_actions,
                          const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    return spawn(true, pid, file, file_actions, attrp, argv, envp);
}

EXPORTED int system(const char *command) {
    find_next();
    char *wrapped = inheritance_wrap(command);
    int status = next.system(wrapped ? wrapped : command);
    free(wrapped);
    return status;
}

EXPORTED FILE *popen(const char *command, const char *modes) {
    find_next();
    char *wrapped = inheritance_wrap(command);
    FILE *pipe = next.popen(wrapped ? wrapped : command, modes);
    free(wrapped);
    return pipe;
}
