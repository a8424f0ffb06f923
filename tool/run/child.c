// Signals are blocked and waited for, not handled. That leaves their dispositions alone, for the
// command to inherit, and leaves no moment at which one is lost.
#include "tool/run/child.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reports/delivery/secrets.h"
#include "tool/cli/messages.h"
#include "tool/cli/status.h"

static sigset_t held_signals(void) {
    static const int numbers[] = {SIGINT,  SIGQUIT, SIGHUP,  SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGXCPU, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigaddset(&signals, numbers[i]);
    }
    return signals;
}

// SIGKILL cannot be relayed, so the kernel is asked to kill the command when firstnan dies.
static void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        raise(SIGKILL);
    }
}

// Waits until the witness has started, since that must get every signal that the command can
// handle. If the exec fails, its errno is sent through `channel`. If it works, the channel closes.
_Noreturn static void become_command(char **command, int channel) {
    char none;
    if (TEMP_FAILURE_RETRY(read(channel, &none, 1)) == 0) {
        execvp(command[0], command);
    }
    int error = errno;
    _exit(write(channel, &error, sizeof error) < 0 ? STATUS_OWN_FAILURE : STATUS_CANNOT_RUN);
}

// The word may be an assignment or a whole command line, which may hold a secret, so the rest of it
// is masked.
static void explain_failure(const char *program, int error) {
    int name_length = (int)strcspn(program, "= ");
    if (error == ENOENT && program[name_length] == '=') {
        print_message("cannot run '%.*s=" MASK "': set variables before firstnan, or with env",
                      name_length, program);
        return;
    }
    int first_word = (int)strcspn(program, " ");
    bool is_whole_line = error == ENOENT && program[first_word] == ' ';
    print_message("cannot run '%.*s%s': %s", is_whole_line ? first_word : (int)strlen(program),
                  program, is_whole_line ? " " MASK : "", strerror(error));
    if (error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0) {
        print_message("it is not on the PATH; did you mean './%s'?", program);
    }
}

static int await_exec(Child *child, char **command, int channel) {
    const char *program = command[0];
    child->witness = witness_start(command);
    shutdown(channel, SHUT_WR);
    int error = 0;
    if (TEMP_FAILURE_RETRY(read(channel, &error, sizeof error)) <= 0) {
        return 0;
    }
    waitpid(child->pid, NULL, 0);
    witness_stop(&child->witness);
    explain_failure(program, error);
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static int refuse_to_start(const char *program) {
    print_message("cannot start a process for '%s': %m", program);
    return STATUS_OWN_FAILURE;
}

int child_start(Child *child, char **command) {
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0) {
        return refuse_to_start(command[0]);
    }
    sigset_t held = held_signals();
    sigprocmask(SIG_BLOCK, &held, &child->original_mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); // ignoring it would discard the status
    pid_t self = getpid();
    child->pid = fork();
    if (child->pid == 0) {
        die_with(self);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
        become_command(command, channel[1]);
    }
    signal(SIGPIPE, SIG_IGN); // a closed standard error must not change the exit status
    close(channel[1]);
    int status =
        child->pid < 0 ? refuse_to_start(command[0]) : await_exec(child, command, channel[0]);
    close(channel[0]);
    return status;
}

// A signal that the command sent is not relayed back to it. One that the witness also got has
// already reached the command, unless the command has left the process group.
static bool needs_relay(const Child *child, const siginfo_t *info) {
    bool was_for_all = witness_got(&child->witness, info);
    return info->si_pid != child->pid && (!was_for_all || getpgid(child->pid) != getpgrp());
}

// Reaps every child that has ended, since firstnan adopts the command's orphans.
static bool has_ended(Child *child, int *status) {
    int any_status;
    pid_t ended;
    while ((ended = waitpid(-1, &any_status, WNOHANG)) > 0) {
        if (ended == child->pid) {
            *status = any_status;
            return true;
        }
        if (ended == child->witness.pid) {
            close(child->witness.channel);
            child->witness.pid = 0;
        }
    }
    return ended < 0;
}

int child_wait(Child *child) {
    sigset_t held = held_signals();
    int status = W_EXITCODE(STATUS_OWN_FAILURE, 0);
    while (!has_ended(child, &status)) {
        siginfo_t info;
        int number = sigwaitinfo(&held, &info);
        if (number > 0 && number != SIGCHLD && needs_relay(child, &info)) {
            kill(child->pid, number);
        }
    }
    witness_stop(&child->witness);
    return status;
}

void child_release_signals(const Child *child) {
    sigset_t held = held_signals();
    while (sigtimedwait(&held, NULL, &(struct timespec){0}) > 0) {
    }
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
}

void child_raise_same_signal(int signal_number) {
    prctl(PR_SET_DUMPABLE, 0); // RLIMIT_CORE would not stop a dump into a pipe
    signal(signal_number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    exit(128 + signal_number); // a container's first process cannot signal itself
}
