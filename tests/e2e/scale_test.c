// One kernel, through each way of running a program. If these fail, start here.
#include "tests/e2e/harness.h"

Test(scale, runs_alone) {
    Run run = run_alone(&(Job){.program = "scale", .args = "2 3"});
    expect_status(&run, 0);
    cr_assert_str_eq(run.out, "6\n");
    cr_assert_null(run.report);
    if (on_simulator()) {
        cr_assert_eq(sim_counter(&run, "launches"), 2);
    }
}

Test(scale, is_clean_while_finite) {
    Run run = run_checked(&(Job){.program = "scale", .args = "2 3"});
    expect_clean(&run);
    cr_assert_str_eq(run.out, "6\n");
}

Test(scale, overflow_is_traced_to_its_call) {
    Run run = run_checked(&(Job){.program = "scale", .args = "1e30 1e30 2"});
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "scale", 2);
}

Test(scale, bare_preload_leaves_a_report) {
    Run run = run_preloaded(&(Job){.program = "scale", .args = "1e30 1e30 2"});
    expect_status(&run, 0);
    expect_text(&run, "verdict", "bad");
    expect_number(&run, "first_bad.call", 2);
}
