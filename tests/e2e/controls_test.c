// The options that choose what is checked, and what happens at an error. Each step of `annotated`
// has three calls of `root` and one of `update`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/harness.h"

static Run run_with(const char *options, const char *args) {
    return run_checked(&(Job){.program = "annotated", .args = args, .options = options});
}

static int occurrences(const char *whole, const char *part) {
    int count = 0;
    for (; (whole = strstr(whole, part)); whole++) {
        count++;
    }
    return count;
}

static void expect_checked(const char *options, int roots, int updates) {
    Run run = run_with(options, "pushed");
    expect_clean(&run);
    expect_number(&run, "operators.0.checked_calls", roots);
    expect_number(&run, "operators.0.excluded_calls", 18 - roots);
    expect_number(&run, "operators.1.checked_calls", updates);
    expect_number(&run, "operators.1.excluded_calls", 6 - updates);
    expect_number(&run, "steps.count", 6);
}

Test(controls, patterns_match_names_and_ranges) {
    expect_checked("--include 'ro*'", 18, 0);
    expect_checked("--exclude root", 0, 6);
    expect_checked("--include 'layer [01]' --include update", 12, 6);
    expect_checked("--include forward --exclude 'layer 2'", 12, 0);
    expect_checked("--include '* 103/forward'", 3, 0);
}

Test(controls, steps_are_inclusive_and_may_be_open) {
    expect_checked("--steps 2:3", 6, 2);
    expect_checked("--steps 5:", 6, 2);
    expect_checked("--steps :1 --exclude update", 3, 0);
}

Test(controls, steps_work_without_annotations) {
    Run run =
        run_checked(&(Job){.program = "train", .args = "--steps 12", .options = "--steps 9:10"});
    expect_clean(&run);
    expect_number(&run, "coverage.excluded", 5 * report_number(&run, "coverage.ops"));
}

Test(controls, the_first_step_is_checked_whole_though_its_layers_look_like_steps) {
    Run run = run_checked(&(Job){.program = "train", .args = "--steps 4", .options = "--steps 1"});
    expect_clean(&run);
    expect_number(&run, "coverage.excluded", 3 * report_number(&run, "coverage.ops"));
}

Test(controls, a_flag_replaces_its_variable) {
    Job job = {
        .program = "annotated", .args = "header", .env = "FIRSTNAN_EXCLUDE='update;layer 0'"};
    Run run = run_preloaded(&job);
    expect_number(&run, "coverage.checked", 12);
    job.options = "--exclude 'layer 1'";
    run = run_checked(&job);
    expect_number(&run, "coverage.checked", 18);
}

Test(controls, excluding_everything_is_not_clean_and_costs_the_device_nothing) {
    FOR_EACH_METHOD (method) {
        Run run = run_with(text("%s --exclude '*'", method), "pushed 2");
        expect_status(&run, STATUS_INCOMPLETE);
        if (on_simulator()) {
            Run alone = run_alone(&(Job){.program = "annotated", .args = "pushed 2"});
            cr_assert_eq(sim_counter(&run, "launches"), sim_counter(&alone, "launches"));
            cr_assert_eq(sim_counter(&run, "bytes"), sim_counter(&alone, "bytes"));
        }
    }
}

Test(controls, a_value_from_an_excluded_op_is_of_unknown_cause) {
    Run run = run_with("--exclude root", "header 2");
    expect_first_bad(&run, "update", 2);
    expect_text(&run, "first_bad.cause", "unknown");
    expect_contains(report_text(&run, "first_bad.candidates.0"), "root");
}

Test(controls, an_error_is_announced_once_while_the_program_runs) {
    Run run = run_with(NULL, "header 2 60");
    expect_status(&run, STATUS_BAD);
    expect_contains(run.out, "step 60:");
    cr_assert_eq(occurrences(run.err, "error so far"), 1, "%s", run_describe(&run));
    expect_contains(run.err, "firstnan: error so far: nan in root, call 5, step 2");
}

Test(controls, many_processes_do_not_flood) {
    Run run = run_checked(&(Job){.program = "/bin/sh",
                                 .args = text("-c 'for i in 1 2 3 4 5; do %s header 1 3; done'",
                                              program_path("annotated"))});
    cr_assert_eq(occurrences(run.err, "error so far"), 3, "%s", run_describe(&run));
}

Test(controls, stop_ends_the_program_with_its_report_and_output) {
    Run run = run_with("--stop", "header 3 1000");
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "root", 8);
    cr_assert(cJSON_IsTrue(report_find(&run, "process.stopped")));
    expect_contains(run.out, "step 2:");
    cr_assert_null(strstr(run.out, "step 6:"), "%s", run.out);

    run = run_with("--stop --error-exitcode 9", "header 3 1000");
    expect_status(&run, 9);
}

Test(controls, stop_needs_no_wait_and_no_command) {
    Run run = run_preloaded(
        &(Job){.program = "annotated", .args = "never_waits", .env = "FIRSTNAN_STOP=1"});
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "root", 1);
    expect_number(&run, "process.exit_code", STATUS_BAD);
}

Test(controls, stop_leaves_a_healthy_run_alone) {
    Run run = run_with("--stop", "header");
    expect_clean(&run);
    cr_assert(cJSON_IsFalse(report_find(&run, "process.stopped")));
}

Test(controls, a_note_fails_and_stops_only_on_request) {
    Run run = run_with("--stop", "masked");
    expect_status(&run, 0);
    expect_text(&run, "findings.0.severity", "note");
    cr_assert_str_eq(run.out, "finished\n");

    run = run_with("--fail-on any", "masked");
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "update", 1);
    cr_assert_str_eq(run.out, "finished\n");

    run = run_with("--stop --fail-on any", "masked");
    expect_status(&run, STATUS_BAD);
    cr_assert_str_empty(run.out);
}

static const cJSON *read_trace(const Run *run, const char *name) {
    FILE *file = fopen(text("%s/%s", run->directory, name), "re");
    cr_assert_not_null(file, "%s", run_describe(run));
    cJSON *lines = cJSON_CreateArray();
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        cr_assert(cJSON_AddItemToArray(lines, cJSON_ParseWithOpts(line, NULL, true)), "%s", line);
    }
    free(line);
    fclose(file);
    return lines;
}

static int count_lines(const Run *trace, const char *key, const char *value) {
    int count = 0;
    for (int i = 0; i < cJSON_GetArraySize(trace->report); i++) {
        count += strcmp(report_text(trace, text("%d.%s", i, key)), value) == 0;
    }
    return count;
}

Test(controls, the_trace_has_a_line_for_each_op) {
    Run run = run_with("--trace ops.jsonl --steps 1:2", "header 2");
    run.report = read_trace(&run, "ops.jsonl");
    cr_assert_eq(count_lines(&run, "status", "checked"), 8);
    cr_assert_eq(count_lines(&run, "status", "excluded"), 16);
    expect_text(&run, "0.op", "root");
    expect_number(&run, "0.outputs.0.absmax", 1.41421353816986084);
    expect_number(&run, "5.call", 5);
    expect_number(&run, "5.step", 2);
    expect_number(&run, "5.outputs.0.nan", 4);
}

Test(controls, processes_share_a_trace_wherever_they_run) {
    const char *command = text("%s header 0 100", program_path("annotated"));
    Run run = run_checked(&(Job){.program = "/bin/sh",
                                 .args = text("-c '%s & cd .. && %s; wait'", command, command),
                                 .options = "--trace 100%%.jsonl"});
    expect_clean(&run);
    run.report = read_trace(&run, "100%.jsonl");
    cr_assert_eq(count_lines(&run, "op", "root"), 600);
    cr_assert_eq(count_lines(&run, "op", "update"), 200);
}
