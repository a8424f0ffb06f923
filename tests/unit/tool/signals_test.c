// Signals reach the program once, and it ends firstnan as it ended itself.
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/tool/command.h"

TestSuite(signals, .init = command_set_up, .fini = scratch_leave, .timeout = 60);

// A script that says which signals it gets, and ends at SIGUSR2, or at SIGHUP with status 5.
static const char listener[] = "trap 'echo got-INT' INT; trap 'echo got-QUIT' QUIT;"
                               "trap 'echo got-TERM' TERM; trap 'echo got-USR1' USR1;"
                               "trap 'echo got-USR2; exit 0' USR2; trap 'exit 5' HUP;"
                               "echo ready; while [ $((i += 1)) -lt 3000 ]; do sleep 0.01; done";

typedef struct {
    pid_t firstnan;
    int terminal;
    char output[4096];
} Session;

static void await_output(Session *session, const char *text) {
    while (!strstr(session->output, text)) {
        size_t length = strlen(session->output);
        ssize_t got =
            read(session->terminal, session->output + length, sizeof session->output - length - 1);
        cr_assert_gt(got, 0, "no '%s' in\n%s", text, session->output);
    }
}

// firstnan leads a session on a terminal of its own.
static Session start_listener(void) {
    Session session = {0};
    session.firstnan = forkpty(&session.terminal, NULL, NULL, NULL);
    cr_assert_geq(session.firstnan, 0);
    if (session.firstnan == 0) {
        reset_signals();
        execlp("firstnan", "firstnan", "sh", "-c", listener, NULL);
        _exit(EXIT_FAILURE);
    }
    await_output(&session, "ready");
    return session;
}

static int await_status(const Session *session) {
    int status = 0;
    cr_assert(waitpid(session->firstnan, &status, 0) > 0 && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void await_no_pending_signal(pid_t process) {
    shell("until grep -q 'ShdPnd:.0*$' /proc/%d/status; do sleep 0.01; done", process);
}

Test(signals, sent_to_firstnan_are_relayed) {
    Session session = start_listener();
    const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGUSR1};
    const char *names[] = {"got-INT", "got-QUIT", "got-TERM", "got-USR1"};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        kill(session.firstnan, numbers[i]);
        await_output(&session, names[i]);
    }
    kill(session.firstnan, SIGHUP);
    cr_assert_eq(await_status(&session), 5);
    assert_no_litter();
}

// firstnan is stopped meanwhile, or a second SIGINT could hide by merging with the first.
Test(signals, from_the_terminal_arrive_once) {
    Session session = start_listener();
    kill(session.firstnan, SIGSTOP);
    waitpid(session.firstnan, NULL, WUNTRACED);
    cr_assert_eq(write(session.terminal, "\003", 1), 1);
    await_output(&session, "got-INT");
    kill(session.firstnan, SIGCONT);
    kill(session.firstnan, SIGUSR2);
    await_output(&session, "got-USR2");
    cr_assert_null(strstr(strstr(session.output, "got-INT") + 1, "got-INT"), "%s", session.output);
    cr_assert_eq(await_status(&session), 67);
}

// The same for a scheduler, which signals the whole group or each process of the job.
Test(signals, sent_to_the_whole_job_arrive_once) {
    const char *senders[] = {"kill -TERM -%d",
                             "p=%d; kill -TERM $p $(cat /proc/$p/task/$p/children)"};
    for (size_t i = 0; i < sizeof senders / sizeof *senders; i++) {
        Session session = start_listener();
        kill(session.firstnan, SIGUSR1); // once that is relayed, firstnan has settled down
        await_output(&session, "got-USR1");
        kill(session.firstnan, SIGSTOP);
        waitpid(session.firstnan, NULL, WUNTRACED);
        assert_status(shell(senders[i], session.firstnan), 0);
        await_output(&session, "got-TERM");
        kill(session.firstnan, SIGCONT);
        await_no_pending_signal(session.firstnan);
        kill(session.firstnan, SIGUSR2);
        await_output(&session, "got-USR2");
        await_status(&session);
        cr_assert_null(strstr(strstr(session.output, "got-TERM") + 1, "got-TERM"), "%s",
                       session.output);
    }
}

Test(signals, sigkill_for_firstnan_ends_the_program_too) {
    Outcome outcome = shell("firstnan sh -c 'kill -KILL $PPID; sleep 1; echo survived' | cat");
    assert_equal(outcome.out, "");
}

Test(signals, a_hangup_that_only_firstnan_gets_is_relayed) {
    Session session = start_listener();
    close(session.terminal);
    cr_assert_eq(await_status(&session), 5);
    cr_assert(load("firstnan.json").process.finished);
}

Test(signals, that_end_the_program_end_firstnan_after_its_report) {
    const int numbers[] = {SIGTERM, SIGKILL, SIGPIPE, SIGABRT};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        Outcome outcome = shell("ulimit -c $(ulimit -Hc); exec firstnan --error-exitcode 0 "
                                "sh -c 'ulimit -c 0; ./leave bad; kill -%d $$'",
                                numbers[i]);
        cr_assert_eq(outcome.signal, numbers[i]);
        cr_assert_not(outcome.dumped_core);
        assert_contains(outcome.err, "bad: softmax");
        Report report = load("firstnan.json");
        cr_assert(report.process.signal == numbers[i] && report.process.exit_code == -1);
    }
    assert_no_litter();
}

Test(signals, are_masked_and_ignored_as_they_would_be_alone) {
    const char *starts[] = {"env", "env --ignore-signal=HUP,CHLD,PIPE --block-signal=TERM,ALRM"};
    const char *show = "grep -E '^Sig(Blk|Ign)' /proc/self/status";
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        Outcome checked = shell("%s firstnan %s", starts[i], show);
        assert_status(checked, 67);
        assert_equal(checked.out, shell("%s %s", starts[i], show).out);
    }
}

Test(signals, a_broken_standard_error_does_not_change_the_status) {
    assert_status(shell("mkfifo fifo; exec 3<>fifo 4>fifo 3<&-; firstnan ./leave bad 2>&4"), 66);
    assert_no_litter();
}

Test(signals, a_killed_firstnan_leaves_no_stale_verdict) {
    Outcome outcome = shell("cp clean.json firstnan.json; exec firstnan sh -c './leave bad; "
                            "for i in $(seq 1000); do "
                            "cmp -s clean.json firstnan.json && sleep 0.01 || break; done; "
                            "kill -KILL $PPID'");
    cr_assert_eq(outcome.signal, SIGKILL);
    Report report = load("firstnan.json");
    cr_assert(report_verdict(&report) == VERDICT_INCOMPLETE && !report.process.finished);
    assert_contains(report.problems.items[0], shell("printf $(dirname $TMPDIR/*/bad.json)").out);
}
