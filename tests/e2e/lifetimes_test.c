// The report outlives the program, and the program runs as it would alone.
#include <signal.h>

#include "tests/e2e/harness.h"

static Run run_scenario(const char *scenario, const char *options) {
    return run_checked(&(Job){.program = "lifetimes", .args = scenario, .options = options});
}

static void expect_found(const char *scenario, int call, int ops) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario(scenario, options);
        expect_status(&run, STATUS_BAD);
        expect_first_bad(&run, "divide", call);
        expect_number(&run, "coverage.ops", ops);
        expect_number(&run, "coverage.checked", ops);
    }
}

static void expect_found_before_the_kill(const char *scenario) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario(scenario, options);
        cr_assert_eq(run.signal, SIGKILL, "%s", run_describe(&run));
        expect_first_bad(&run, "divide", 1);
    }
}

Test(lifetimes, exit_without_waiting) {
    expect_found("exit_without_waiting", 1, 1);
}

Test(lifetimes, device_reset) {
    expect_found("reset_between", 1, 2);
}

Test(lifetimes, destroyed_stream) {
    expect_found("destroyed_stream", 1, 1);
}

Test(lifetimes, a_hundred_busy_streams) {
    expect_found("many_streams", 77, 100);
}

Test(lifetimes, killed_straight_after_a_copy) {
    expect_found_before_the_kill("kill_after_copy");
}

Test(lifetimes, killed_straight_after_a_copy_that_waits_in_effect) {
    expect_found_before_the_kill("kill_after_async_copy");
}

// The simulator runs one kernel at a time, so it must start none that nobody waits for.
Test(lifetimes, checks_order_no_streams) {
    FOR_EACH_METHOD (options) {
        Run run = run_checked(&(Job){.program = "lifetimes",
                                     .args = "independent_streams",
                                     .options = options,
                                     .env = "FIRSTNAN_SIM_QUIET_MS=3600000",
                                     .timeout = 60});
        expect_status(&run, STATUS_BAD);
        expect_first_bad(&run, "divide", 1);
    }
}

Test(lifetimes, killed_straight_after_an_event) {
    expect_found_before_the_kill("kill_after_event");
}

Test(lifetimes, killed_straight_after_polling) {
    expect_found_before_the_kill("kill_after_polling");
}

Test(lifetimes, killed_straight_after_waiting_on_a_later_stream) {
    expect_found_before_the_kill("kill_after_implicit_order");
}

Test(lifetimes, finding_survives_a_device_fault) {
    expect_found_before_the_kill("fault_afterwards");
}

Test(lifetimes, killed_run_is_never_clean) {
    Run run = run_scenario("kill_while_clean", NULL);
    cr_assert_eq(run.signal, SIGKILL);
    expect_text(&run, "verdict", "incomplete");
}

Test(lifetimes, checks_lost_to_a_fault_are_reported) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("fault_before_a_check", options);
        expect_status(&run, STATUS_INCOMPLETE);
        expect_text(&run, "api_errors.0.status", "CUDA_ERROR_ILLEGAL_ADDRESS");
    }
}

Test(lifetimes, forked_child_leaves_the_report_alone) {
    Run run = run_scenario("fork_a_child", NULL);
    expect_clean(&run);
    expect_number(&run, "coverage.ops", 2);
}

Test(lifetimes, threads_on_shared_and_own_streams) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("many_threads", options);
        expect_status(&run, STATUS_BAD);
        expect_number(&run, "coverage.checked", 400);
        expect_number(&run, "first_bad.count", 1);
        cr_assert_eq(report_length(&run, "findings"), 1);
    }
}

Test(lifetimes, refused_launch_is_no_op) {
    FOR_EACH_METHOD (options) {
        Run run = run_scenario("refused_launch", options);
        expect_clean(&run);
        expect_number(&run, "coverage.ops", 1);
    }
}

static Run run_ahead(int launches, const char *options) {
    return run_checked(&(Job){.program = "lifetimes",
                              .args = "far_ahead",
                              .options = options,
                              .env = text("LAUNCHES=%d FIRSTNAN_CACHE=off", launches)});
}

// More ops than there are records.
Test(lifetimes, host_far_ahead_drops_no_origin) {
    FOR_EACH_METHOD (options) {
        Run run = run_ahead(6000, options);
        expect_first_bad(&run, "divide", 5998);
        expect_number(&run, "coverage.checked", 12000);
        expect_number(&run, "operators.0.bad_calls", 1);
        expect_number(&run, "operators.0.outputs.0.absmax", 0.5);
    }
}

Test(lifetimes, an_op_adds_no_wait_and_no_allocation) {
    require_simulator();
    FOR_EACH_METHOD (options) {
        Run few = run_ahead(10, options);
        Run many = run_ahead(500, options);
        cr_assert_eq(sim_counter(&many, "waits"), sim_counter(&few, "waits"));
        cr_assert_eq(sim_counter(&many, "allocations"), sim_counter(&few, "allocations"));
        cr_assert_leq(sim_counter(&many, "device_bytes_peak"), 16 << 20);
        cr_assert_leq(sim_counter(&many, "pinned_bytes_peak"), 16 << 20);
    }
}

Test(lifetimes, program_goes_on_when_firstnan_gets_no_memory) {
    require_simulator();
    Run run = run_checked(
        &(Job){.program = "scale", .args = "2 3", .env = "FIRSTNAN_SIM_MEMORY=4000000"});
    expect_status(&run, STATUS_INCOMPLETE);
    cr_assert_str_eq(run.out, "6\n");
    expect_contains(run.err, "could not allocate device memory: CUDA_ERROR_OUT_OF_MEMORY");
}
