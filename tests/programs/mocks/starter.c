// `starter CALL PROGRAM ARG` runs that by one of the C library's calls, with an environment that
// has lost LD_PRELOAD and firstnan's settings. `starter /PROGRAM [ARG]` only execs that, as a
// launcher does. The call `faults` checks that calls with wild pointers fail.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *call;
static char **command;
static char **given;

static int is(const char *name) {
    return strcmp(call, name) == 0;
}

static void exec_in_handler(int number) {
    execve(command[0], command, given);
    _exit(number);
}

// All that is kept are the variables that the simulator needs, and the one that plants the NaN.
static void replace_environment(void) {
    static char *kept[64];
    size_t count = 0;
    for (char **entry = environ; *entry && count < 63; entry++) {
        if (strncmp(*entry, "LD_LIBRARY_PATH=", 16) == 0 || strncmp(*entry, "BAD=", 4) == 0 ||
            strncmp(*entry, "FIRSTNAN_SIM_", 13) == 0) {
            kept[count++] = *entry;
        }
    }
    environ = given = kept;
}

static void run_in_shell(void) {
    char line[4096];
    snprintf(line, sizeof line, "'%s' \"%s\"", command[0], command[1]);
    if (is("system")) {
        exit(system(line) != 0);
    }
    FILE *pipe = popen(line, "w");
    exit(!pipe || pclose(pipe) != 0);
}

static void run_as_child(void) {
    pid_t pid = -1;
    if (is("posix_spawn")) {
        posix_spawn(&pid, command[0], NULL, NULL, command, given);
    } else if (is("posix_spawnp")) {
        posix_spawnp(&pid, command[0], NULL, NULL, command, given);
    } else if (is("vfork") && (pid = vfork()) == 0) { // NOLINT(clang-analyzer-security.*)
        execve(command[0], command, given);
        _exit(1);
    }
    int status = 1;
    exit(waitpid(pid, &status, 0) < 0 || status != 0);
}

__attribute__((no_sanitize("undefined"))) static int refuses_wild_pointers(void) {
    void *volatile pointers[] = {NULL, (void *)8};
    int is_refused = execve("/bin/false", command, pointers[1]) < 0 && errno == EFAULT;
    for (int i = 0; i < 2; i++) {
        pid_t pid;
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): that is the test
        is_refused &= execve(pointers[i], command, given) < 0 && errno == EFAULT;
        is_refused &= posix_spawn(&pid, pointers[1], NULL, NULL, command, given) == EFAULT;
#if __GLIBC_PREREQ(2, 34)
        is_refused &= execveat(0, pointers[i], command, given, 0) < 0 && errno == EFAULT;
#endif
    }
    return is_refused;
}

int main(int argc, char **argv) {
    if (argc > 1 && argv[1][0] == '/') {
        execv(argv[1], argv + 1);
    }
    if (argc != 4) {
        return 2;
    }
    call = argv[1];
    command = argv + 2;
    replace_environment();
    if (is("faults")) {
        return !refuses_wild_pointers();
    }
    if (is("execv")) {
        execv(command[0], command);
    } else if (is("execvpe")) {
        execvpe(command[0], command, given);
    } else if (is("execle")) {
        execle(command[0], command[0], command[1], NULL, given);
    } else if (is("execlp")) {
        execlp(command[0], command[0], command[1], NULL);
    } else if (is("fexecve")) {
        fexecve(open(command[0], O_RDONLY), command, given);
#if __GLIBC_PREREQ(2, 34)
    } else if (is("execveat")) {
        execveat(open(command[0], O_PATH), "", command, given, AT_EMPTY_PATH);
#endif
    } else if (is("handler")) {
        signal(SIGUSR1, exec_in_handler);
        raise(SIGUSR1);
    } else if (is("system") || is("popen")) {
        run_in_shell();
    } else {
        run_as_child();
    }
    return 1;
}
