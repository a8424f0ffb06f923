// Signals are blocked and waited for, not handled. That leaves their dispositions alone, for the
// command to inherit, and leaves no moment at which one is lost.
#include "tool/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tool/messages.h"
#include "tool/status.h"

static sigset_t held_signals(void) {
    static const int numbers[] = {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigaddset(&signals, numbers[i]);
    }
    return signals;
}

// If the exec fails, its errno goes down `error_pipe`; if it works, the pipe closes.
_Noreturn static void become_command(char **command, int error_pipe) {
    execvp(command[0], command);
    int error = errno;
    _exit(write(error_pipe, &error, sizeof error) < 0 ? STATUS_OWN_FAILURE : STATUS_CANNOT_RUN);
}

static int await_exec(const Child *child, const char *program, int error_pipe) {
    int error = 0;
    if (TEMP_FAILURE_RETRY(read(error_pipe, &error, sizeof error)) <= 0) {
        return 0;
    }
    waitpid(child->pid, NULL, 0);
    print_message("cannot run '%s': %s", program, strerror(error));
    if (error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0) {
        print_message("it is not on the PATH; did you mean './%s'?", program);
    }
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int refuse_to_start(const char *program) {
    print_message("cannot start a process for '%s': %m", program);
    return STATUS_OWN_FAILURE;
}

int child_start(Child *child, char **command) {
    int error_pipe[2];
    if (pipe2(error_pipe, O_CLOEXEC) != 0) {
        return refuse_to_start(command[0]);
    }
    sigset_t held = held_signals();
    sigprocmask(SIG_BLOCK, &held, &child->original_mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); // ignoring it would discard the status
    child->pid = fork();
    if (child->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
        become_command(command, error_pipe[1]);
    }
    signal(SIGPIPE, SIG_IGN); // a closed standard error must not change the exit status
    close(error_pipe[1]);
    int status =
        child->pid < 0 ? refuse_to_start(command[0]) : await_exec(child, command[0], error_pipe[0]);
    close(error_pipe[0]);
    return status;
}

// A terminal signals its whole foreground group, except that a hangup goes to the session's
// leader alone. A signal from the command itself was for its group, or for its parent.
static bool needs_relay(const Child *child, const siginfo_t *info) {
    if (info->si_code != SI_KERNEL) {
        return info->si_pid != child->pid;
    }
    bool leader_alone = info->si_signo == SIGHUP && getsid(0) == getpid();
    return leader_alone || getpgid(child->pid) != getpgrp();
}

int child_wait(const Child *child) {
    sigset_t held = held_signals();
    int status = W_EXITCODE(STATUS_OWN_FAILURE, 0);
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(&held, &info);
        if (number > 0 && number != SIGCHLD && needs_relay(child, &info)) {
            kill(child->pid, number);
        }
    }
    return status;
}

void child_release_signals(const Child *child) {
    sigset_t held = held_signals();
    while (sigtimedwait(&held, NULL, &(struct timespec){0}) > 0) {
    }
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
}

void child_die_alike(int signal_number) {
    prctl(PR_SET_DUMPABLE, 0); // RLIMIT_CORE would not stop a dump into a pipe
    signal(signal_number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    exit(128 + signal_number); // a container's first process cannot signal itself
}
