// A call that is recalled is checked as itself, and not as the one that it repeats.
#include "tests/e2e/harness.h"

enum {
    LAST_CALL = 7
};

static Run run_scenario(const char *scenario, const char *options) {
    return run_checked(&(Job){.program = "repeats", .args = scenario, .options = options});
}

Test(repeats, evidence_has_the_bad_calls_own_scalars) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("scalars_change", options);
        expect_first_bad(&run, "divide", LAST_CALL);
        expect_number(&run, "first_bad.arguments.arg1", 2.5);
        expect_number(&run, "first_bad.arguments.arg2", 0);
    }
}

Test(repeats, a_factor_is_read_anew) {
    Run run = run_scenario("factor_changes_in_place", NULL);
    expect_first_bad(&run, "cublasSgemm", LAST_CALL);
    expect_number(&run, "first_bad.arguments.beta", 0.5);
    expect_text(&run, "first_bad.inputs.2.name", "C");
}

Test(repeats, another_size_is_not_trimmed_like_the_last) {
    Run run = run_scenario("size_changes", "--method scan");
    expect_first_bad(&run, "divide_at", LAST_CALL);
    expect_number(&run, "first_bad.output.first_index", 2000);
}

Test(repeats, another_caller_is_another_operator) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("two_callers", options);
        expect_first_bad(&run, "divide", 1);
    }
}

Test(repeats, a_scan_ends_with_the_new_allocation) {
    Run run = run_scenario("buffer_shrinks", "--method scan");
    expect_clean(&run);
    if (on_simulator()) {
        expect_contains(run.out, "reused");
    }
}

// A real driver may crash on the missing argument.
Test(repeats, a_launch_that_was_refused_is_not_recalled) {
    require_simulator();
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("refused_at_first", options);
        expect_contains(run.out, "cudaErrorInvalidValue\ncudaSuccess");
        expect_clean(&run);
        expect_number(&run, "coverage.ops", 4);
    }
}
