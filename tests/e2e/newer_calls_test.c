// Driver calls that are newer than the toolkit are hooked, and those newer than firstnan are
// unchecked. A real driver may have neither kind.
#include <cuda.h>

#include "tests/e2e/harness.h"

TestSuite(newer_calls, .init = require_simulator);

static const char *const routes[] = {"ROUTE=linked", "ROUTE=dlsym", "ROUTE=version", "ROUTE=next",
                                     NULL};

static Run run_scenario(const char *scenario, const char *env) {
    return run_checked(&(Job){.program = "newer_calls", .args = scenario, .env = env});
}

static void expect_unchecked(const char *scenario, const char *call, const char *output) {
    for (const char *const *route = routes; *route; route++) {
        Run run = run_scenario(scenario, *route);
        expect_status(&run, STATUS_INCOMPLETE);
        cr_assert_str_eq(run.out, output);
        expect_number(&run, "coverage.ops", 2);
        expect_number(&run, "coverage.checked", 1);
        expect_text(&run, "operators.1.name", call);
        expect_contains(report_text(&run, "operators.1.stack.0.file"), "newer_calls.c");
        expect_contains(run.err, "no hook");
    }
}

Test(newer_calls, an_unknown_launch_is_an_unchecked_op) {
    expect_unchecked("unknown_launch", "cuLaunchOfTheFuture", "2\n");
}

Test(newer_calls, an_unknown_copy_is_an_unchecked_op) {
    expect_unchecked("unknown_copy", "cuMemcpyOfTheFuture", "4\n");
}

Test(newer_calls, an_unknown_call_that_cannot_be_counted_is_named) {
    Run run = run_checked(&(Job){.program = "newer_calls_profiled", .args = "unknown_launch"});
    expect_status(&run, STATUS_INCOMPLETE);
    expect_contains(run.err, "newer_calls_profiled can call cu");
}

Test(newer_calls, an_unknown_call_that_is_never_made_costs_nothing) {
    for (const char *const *route = routes; *route; route++) {
        Run run = run_scenario("only_looks_up", *route);
        expect_clean(&run);
    }
}

#if CUDA_VERSION >= 12080
Test(newer_calls, a_nan_is_followed_through_copies_with_attributes) {
    Run run = run_scenario("copies_with_attributes", NULL);
    expect_first_bad(&run, "root", 1);
    expect_number(&run, "coverage.ops", 2);
    cr_assert_eq(report_length(&run, "findings"), 1, "%s", run_describe(&run));
    expect_text(&run, "first_bad.path.0.op", "root");
}
#endif

Test(newer_calls, results_are_sent_ahead_of_a_host_function) {
    Run run = run_scenario("ends_in_a_host_function", NULL);
    expect_clean(&run);
}
