// The line that a report offers accepts its own finding in the next run, and nothing else.
#include <stdio.h>
#include <string.h>

#include "tests/e2e/harness.h"

static Run run_scenario(const char *scenario, const char *options) {
    return run_checked(&(Job){.program = "two_origins", .args = scenario, .options = options});
}

// Gives the path of a file that holds the line for the run's first bad op, and a stale entry.
static const char *accept_first_bad_and(const Run *run, const char *more) {
    const char *path = text("%s/accepted", run->directory);
    FILE *file = fopen(path, "we");
    cr_assert_not_null(file);
    const char *line = report_text(run, "first_bad.suppression");
    fprintf(file, "%.*s# expected\n*:gone # fixed\n%s", (int)strcspn(line, "#"), line, more);
    cr_assert_eq(fclose(file), 0);
    return path;
}

static const char *accept_first_bad(const Run *run) {
    return accept_first_bad_and(run, "");
}

static void expect_accepted(const Run *run) {
    expect_status(run, 0);
    expect_text(run, "verdict", "clean");
    cr_assert_eq(report_length(run, "findings"), 1);
    expect_text(run, "findings.0.severity", "note");
    expect_text(run, "findings.0.suppressed", "expected");
    expect_text(run, "unused_suppressions.0", "*:gone");
    cr_assert_eq(report_length(run, "unused_suppressions"), 1);
}

Test(suppressions, hide_no_origin_downstream) {
    FOR_EACH_METHOD (method) {
        Run first = run_scenario("first_only", method);
        const char *options = text("%s --suppressions '%s'", method, accept_first_bad(&first));
        if (strstr(method, "scan")) {
            Run unsure = run_scenario("first_only", options);
            expect_status(&unsure, STATUS_INCOMPLETE);
            expect_contains(report_text(&unsure, "problems.0"), "passed through divide");
            accept_first_bad_and(&first, "nan:divide nth=2 # only passes it on\n");
        }
        Run again = run_scenario("first_only", options);
        expect_accepted(&again);
        expect_text(&again, "findings.0.fingerprint", report_text(&first, "first_bad.fingerprint"));

        Run worse = run_scenario("both", options);
        expect_status(&worse, STATUS_BAD);
        expect_text(&worse, "findings.0.severity", "note");
        expect_number(&worse, "first_bad.operator", 1);
        cr_assert_null(strstr(worse.err, "mask"), "%s", worse.err);
    }
}

Test(suppressions, keep_stop_from_ending_the_program) {
    Run first = run_scenario("first_only", "--stop --fail-on any");
    cr_assert_str_empty(first.out);
    Run run = run_scenario(
        "first_only", text("--stop --fail-on any --suppressions '%s'", accept_first_bad(&first)));
    expect_status(&run, 0);
    cr_assert_str_eq(run.out, "finished\n");
}

Test(suppressions, work_under_a_bare_preload) {
    Job job = {.program = "two_origins", .args = "first_only"};
    Run first = run_preloaded(&job);
    job.env = text("FIRSTNAN_SUPPRESSIONS='%s'", accept_first_bad(&first));
    Run again = run_preloaded(&job);
    expect_accepted(&again);

    job.env = "FIRSTNAN_SUPPRESSIONS=absent";
    Run without = run_preloaded(&job);
    cr_assert_str_eq(without.out, "finished\n");
    expect_contains(without.err, "cannot read the suppressions in absent: No such file");
    expect_contains(report_text(&without, "problems.0"), "cannot read the suppressions");
    expect_text(&without, "verdict", "bad");
}
