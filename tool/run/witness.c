#include "tool/run/witness.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_NANOSECONDS = 100000000, // a scheduler signals a job's processes one after another
    TIMEOUT_MILLISECONDS = 5000
};

typedef struct {
    int number;
    pid_t sender;
    bool got; // in the answer
} Question;

// The witness must not match `pkill firstnan`, with or without -f. That signal misses the command,
// and so has to be relayed.
static void take_commands_name(char **command) {
    char *first = program_invocation_name;
    prctl(PR_SET_NAME, "signal-witness");
    if (first < command[0]) {
        memset(first, ' ', (size_t)(command[0] - first));
    }
}

static bool await_signal(const Question *question) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, question->number);
    siginfo_t info;
    const struct timespec grace = {.tv_nsec = GRACE_NANOSECONDS};
    return TEMP_FAILURE_RETRY(sigtimedwait(&only, &info, &grace)) > 0 &&
           info.si_pid == question->sender;
}

// The witness ends when the channel closes, and so never outlives firstnan.
_Noreturn static void answer_questions(int channel) {
    Question question;
    while (TEMP_FAILURE_RETRY(recv(channel, &question, sizeof question, 0)) == sizeof question) {
        question.got = await_signal(&question);
        send(channel, &question, sizeof question, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

Witness witness_start(char **command) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return (Witness){0};
    }
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        take_commands_name(command);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
    }
    return (Witness){pid, ends[0]};
}

bool witness_got(const Witness *witness, const siginfo_t *signal_info) {
    Question question = {.number = signal_info->si_signo, .sender = signal_info->si_pid};
    struct pollfd answer = {.fd = witness->channel, .events = POLLIN};
    return witness->pid > 0 &&
           send(witness->channel, &question, sizeof question, MSG_NOSIGNAL) == sizeof question &&
           TEMP_FAILURE_RETRY(poll(&answer, 1, TIMEOUT_MILLISECONDS)) > 0 &&
           recv(witness->channel, &question, sizeof question, 0) == sizeof question &&
           question.got && question.number == signal_info->si_signo;
}

void witness_stop(Witness *witness) {
    if (witness->pid > 0) {
        close(witness->channel);
        kill(witness->pid, SIGKILL); // it may have been stopped
        waitpid(witness->pid, NULL, 0);
        witness->pid = 0;
    }
}
