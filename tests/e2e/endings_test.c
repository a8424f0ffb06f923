// However a process ends, and whatever fails inside firstnan, the program does what it would do
// alone and the report tells no more than is known.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/harness.h"

static Run run_ending(const char *scenario, const char *env) {
    return run_checked(&(Job){.program = "endings", .args = scenario, .env = env});
}

static const char *variables(const char *more) {
    return text("firstnan=%s program=%s %s", build_path("tool/firstnan"), program_path("endings"),
                more);
}

static Run run_script(const char *env, const char *script) {
    return run_alone(
        &(Job){.program = "/bin/sh", .args = text("-c '%s'", script), .env = variables(env)});
}

Test(endings, a_healthy_program_is_clean_without_exit_handlers) {
    const char *scenarios[] = {"exit_at_once", "exit_quickly", "exec_again", "exec_fails",
                               "fork_loaders"};
    const int ops[] = {1, 1, 2, 2, 3};
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++) {
        Run run = run_ending(scenarios[i], NULL);
        expect_clean(&run);
        expect_number(&run, "coverage.ops", ops[i]);
    }
}

Test(endings, exit_in_a_signal_handler_keeps_its_status_and_its_finding) {
    Run run = run_ending("exit_in_handler", "BAD=1");
    expect_status(&run, SIGTERM);
    expect_first_bad(&run, "divide", 1);
    cr_assert_eq(report_length(&run, "problems"), 0);
}

Test(endings, work_that_exit_cuts_short_is_not_clean) {
    require_simulator();
    Run run = run_ending("exit_unfinished", "FIRSTNAN_SIM_QUIET_MS=3600000");
    expect_status(&run, STATUS_INCOMPLETE);
    expect_number(&run, "coverage.ops", 2);
    expect_number(&run, "coverage.checked", 1);
}

Test(endings, a_finding_outlives_an_exec) {
    Run run = run_ending("exec_again", "BAD=1");
    cr_assert_str_eq(run.out, "nan\none\n");
    expect_status(&run, STATUS_BAD);
    expect_number(&run, "coverage.checked", 2);
}

Test(endings, an_exec_that_fails_or_is_a_childs_does_not_finish_the_report) {
    Run run = run_preloaded(&(Job){.program = "endings", .args = "exec_fails", .env = "KILLED=1"});
    cr_assert_str_eq(run.out, "one\nNo such file or directory\n");
    expect_text(&run, "verdict", "incomplete");
    run = run_preloaded(&(Job){.program = "endings", .args = "exec_each_way"});
    cr_assert_str_eq(run.out,
                     "one\nsh inherited\nsh inherited\nsh given\nlisted inherited\nsh given\n");
    expect_text(&run, "verdict", "incomplete");
}

Test(endings, a_crash_keeps_its_signal_and_its_finding) {
    const int numbers[] = {SIGABRT, SIGSEGV, SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        Run run = run_script(text("BAD=1 SIGNAL=%d", numbers[i]),
                             "ulimit -c 0; exec $firstnan $program crash");
        cr_assert_eq(run.signal, numbers[i], "%s", run_describe(&run));
        expect_first_bad(&run, "divide", 1);
    }
}

Test(endings, a_wrapper_that_is_killed_between_programs_is_not_clean) {
    Run run = run_script("", "exec $firstnan sh -c \"$program work; kill \\$\\$\"");
    cr_assert_eq(run.signal, SIGTERM);
    expect_text(&run, "verdict", "incomplete");
}

Test(endings, shell_and_python_wrappers_are_seen_through) {
    if (run_script("", "command -v python3").status != 0) {
        cr_skip_test("needs Python");
    }
    const char *code = "code='import os, subprocess, sys; subprocess.run(sys.argv[1:]); "
                       "os.fork() or os._exit(0); os.execvpe(sys.argv[1], sys.argv[1:], "
                       "dict(os.environ, BAD=\"1\"))'";
    Run run = run_script(code, "$firstnan sh -c \"cd /; $program work; "
                               "python3 -c \\\"\\$code\\\" $program work\"");
    cr_assert_str_eq(run.out, "one\none\nnan\n");
    expect_status(&run, STATUS_BAD);
    expect_number(&run, "coverage.checked", 3);
}

// In turn the whole group, as a scheduler does it; the program alone; and a bare preload.
Test(endings, killed_at_200_moments_it_keeps_what_the_program_waited_on) {
    unsigned seed = 5;
    bool seen[7] = {false};
    for (int round = 0; round < 200; round++) {
        int victim = round % 8 == 0 ? 1 : round % 2 * 2;
        int step = rand_r(&seed) % 14, delay = rand_r(&seed) % 800;
        Job job = {.program = "endings",
                   .args = "until_killed",
                   .env = text("TMPDIR=. KILL='%d %d %d'", step, delay, victim == 0)};
        Run run = victim == 2 ? run_preloaded(&job) : run_checked(&job);
        int waited_on = (int)strlen(run.out);
        cr_assert_eq(run.signal, SIGKILL, "%s", run_describe(&run));
        cr_assert_str_neq(report_text(&run, "verdict"), "clean", "%s", run_describe(&run));
        cr_assert_geq(report_length(&run, "findings"), waited_on, "%s", run_describe(&run));
        seen[waited_on] = true;
    }
    cr_assert(seen[1] + seen[2] + seen[3] + seen[4] + seen[5] > 0, "no kill came between findings");
}

static Run run_on_full_disk(const char *env, const char *command) {
    if (run_script("", "unshare -rm mount -t tmpfs none .").status != 0) {
        cr_skip_test("needs a mount namespace");
    }
    const char *script = text("script='mount -t tmpfs -o size=4k none full && "
                              "{ cat /dev/zero >full/filler 2>/dev/null; %s; }' %s",
                              command, env);
    return run_script(script, "$firstnan -o warm-up.json $program work >/dev/null 2>&1; "
                              "mkdir full; unshare -rm sh -c \"$script\"");
}

Test(endings, a_full_temporary_folder_loses_no_finding_and_is_never_clean) {
    Run run = run_on_full_disk("BAD=1", "TMPDIR=full $firstnan $program work");
    cr_assert_str_eq(run.out, "nan\n");
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "divide", 1);
    run = run_on_full_disk("", "TMPDIR=full $firstnan $program work");
    cr_assert_str_eq(run.out, "one\n");
    expect_status(&run, STATUS_INCOMPLETE);
    expect_contains(report_text(&run, "problems.0"), "No space left on device");
}

Test(endings, a_full_disk_keeps_no_earlier_clean_report) {
    Run run = run_on_full_disk(text("preload=%s", build_path("inject/libfirstnan.so")),
                               "rm full/filler; head -n 4 warm-up.json >full/r.json; "
                               "BAD=1 FIRSTNAN_OUTPUT=full/r.json LD_PRELOAD=$preload $program "
                               "work; grep -c verdict..:*..clean full/r.json");
    cr_assert_str_eq(run.out, "nan\n0\n");
    expect_contains(run.err, "No space left on device");
}

static Run run_short_of_memory(const char *refusal) {
    const char *preloads = text("%s:%s", build_path("tests/programs/mocks/libscarce_memory.so"),
                                build_path("inject/libfirstnan.so"));
    return run_alone(
        &(Job){.program = "endings",
               .args = "work",
               .env = text("BAD=1 FIRSTNAN_CACHE=off LD_PRELOAD=%s %s", preloads, refusal)});
}

Test(endings, a_failed_allocation_in_firstnan_changes_nothing_and_is_never_clean) {
    Run whole = run_short_of_memory("");
    expect_first_bad(&whole, "divide", 1);
    const char *count = strstr(whole.err, " allocations");
    cr_assert_not_null(count, "%s", run_describe(&whole));
    int total = (int)strtol(count + strlen(" allocations: "), NULL, 10);
    cr_assert_gt(total, 40);
    unsigned seed = 9;
    for (int round = 0; round < 40; round++) {
        int number = 1 + rand_r(&seed) % total;
        Run run = run_short_of_memory(text("REFUSE=%d", round % 2 ? number : -number));
        expect_status(&run, 0);
        cr_assert_str_eq(run.out, "nan\n");
        cr_assert(!run.report || strcmp(report_text(&run, "verdict"), "clean") != 0, "%s",
                  run_describe(&run));
    }
}

Test(endings, a_sticky_error_reaches_the_program_as_it_would_alone) {
    require_simulator();
    Job job = {.program = "endings", .args = "fault", .env = "FIRSTNAN_SIM_QUIET_MS=3600000"};
    Run run = run_checked(&job);
    cr_assert_str_eq(run.out, run_alone(&job).out);
    expect_status(&run, STATUS_INCOMPLETE);
    expect_text(&run, "api_errors.0.status", "CUDA_ERROR_ILLEGAL_ADDRESS");
}

Test(endings, a_twin_that_the_driver_refuses_gives_way_to_its_original) {
    require_simulator();
    if (run_script("", "command -v ptxas").status != 0) {
        cr_skip_test("needs ptxas on the PATH");
    }
    // The original has 7 lines, and the self-test's kernel another name.
    const char *env = "BAD=1 FIRSTNAN_CACHE=off refusal='grep -q divide $3 && "
                      "[ $(wc -l <$3) -gt 20 ] && exit 1'";
    Run run = run_script(env, "printf \"#!/bin/sh\\n%s\\nexec %s \\$@\" \"$refusal\" "
                              "$(command -v ptxas) >ptxas; chmod +x ptxas; "
                              "FIRSTNAN_SIM_PTXAS=$PWD/ptxas FIRSTNAN_SIM_CACHE=$PWD "
                              "$firstnan $program work");
    cr_assert_str_eq(run.out, "nan\n");
    expect_first_bad(&run, "divide", 1);
    expect_text(&run, "operators.0.method", "inferred");
    expect_contains(report_text(&run, "operators.0.fallback_reason"), "twin");
}

Test(endings, a_program_with_address_sanitizer_runs_as_it_is) {
    require_simulator();
    const char *program = build_path("tests/e2e/endings-asan");
    if (access(program, X_OK) != 0) {
        cr_skip_test("needs AddressSanitizer");
    }
    Job job = {.program = program, .args = "work", .env = "BAD=1"};
    Run run = run_checked(&job);
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "divide", 1);
    run = run_preloaded(&job);
    expect_status(&run, 0);
    expect_first_bad(&run, "divide", 1);
}
