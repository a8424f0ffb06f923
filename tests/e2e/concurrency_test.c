// Threads, streams, contexts and devices are checked, and gain no order among themselves.
#include <stdlib.h>

#include "tests/e2e/harness.h"

static Run run_scenario(const char *scenario, const char *options, const char *env) {
    return run_checked(
        &(Job){.program = "concurrency", .args = scenario, .options = options, .env = env});
}

static void expect_only_origin(const Run *run, int call, int ops, int checked) {
    expect_status(run, STATUS_BAD);
    expect_first_bad(run, "divide", call);
    expect_number(run, "coverage.ops", ops);
    expect_number(run, "coverage.checked", checked);
    cr_assert_eq(report_length(run, "findings"), 1, "%s", run_describe(run));
    cr_assert_eq(report_length(run, "api_errors"), 0, "%s", run_describe(run));
}

static void expect_found(const char *scenario, const char *env, int call, int ops) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario(scenario, options, env);
        expect_only_origin(&run, call, ops, ops);
    }
}

// The simulator draws the winner of each round from its seed.
Test(concurrency, a_race_is_still_there) {
    require_simulator();
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("race", options, "FIRSTNAN_SIM_QUIET_MS=3600000");
        long overtaken = strtol(run.out, NULL, 10);
        cr_assert(0 < overtaken && overtaken < 24, "%s", run.out);
        expect_status(&run, STATUS_BAD);
        expect_text(&run, "first_bad.op", "divide");
        expect_number(&run, "operators.1.bad_calls", (double)overtaken);
    }
}

Test(concurrency, streams_that_an_event_orders_are_clean) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("ordered_by_an_event", options, NULL);
        cr_assert_str_eq(run.out, "0\n");
        expect_clean(&run);
    }
}

Test(concurrency, sixteen_threads_launch_at_once) {
    const int ops = 16 * 20 * 3;
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("sixteen_threads", options, "FIRSTNAN_SIM_DEVICES=2");
        cr_assert_str_eq(run.out, "16\n", "%s", run_describe(&run));
        expect_clean(&run);
        expect_number(&run, "coverage.ops", ops);

        run = run_scenario("sixteen_threads", options, "FIRSTNAN_SIM_DEVICES=2 BAD_THREAD=8");
        cr_assert_str_eq(run.out, "15\n", "%s", run_describe(&run));
        expect_only_origin(&run, (int)report_number(&run, "first_bad.call"), ops, ops);
    }
}

// A scan cannot tell whether its device may read a peer's memory.
Test(concurrency, a_value_is_followed_to_a_peer) {
    require_simulator();
    Run run = run_scenario("peers", NULL, "FIRSTNAN_SIM_DEVICES=2");
    expect_only_origin(&run, 1, 3, 3);
    run = run_scenario("peers", "--method scan", "FIRSTNAN_SIM_DEVICES=2");
    expect_only_origin(&run, 1, 3, 2);
    expect_contains(report_text(&run, "coverage.unchecked.0.reason"), "another device's memory");
}

Test(concurrency, a_reset_leaves_other_devices_alone) {
    require_simulator();
    expect_found("reset_one_of_two", "FIRSTNAN_SIM_DEVICES=2", 1, 3);
}

Test(concurrency, contexts_end_with_their_work_unwaited_for) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("own_contexts", options, NULL);
        expect_only_origin(&run, (int)report_number(&run, "first_bad.call"), 9, 9);
    }
}

Test(concurrency, every_kind_of_memory_is_checked_and_not_outlived) {
    expect_found("pooled", NULL, 1, 2);
    expect_found("managed", NULL, 1, 2);
    expect_found("pinned", NULL, 1, 2);
    expect_found("registered", NULL, 1, 2);
}

Test(concurrency, no_scan_runs_into_a_mapping_that_has_gone) {
    expect_found("mapped", NULL, 1, 3);
}

Test(concurrency, launches_with_attributes_are_checked) {
    expect_found("cooperative", NULL, 1, 2);
    if (on_simulator()) { // these two need an sm_90
        expect_found("clustered", NULL, 1, 2);
        expect_found("overlapping", NULL, 1, 2);
    }
}
