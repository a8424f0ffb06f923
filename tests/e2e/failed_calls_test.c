// Failed CUDA and cuBLAS calls, and what the report keeps about each.
#include "tests/e2e/harness.h"

enum {
    OWN_STATUS = 3,
    MIB = 1 << 20
};

static Run run_failing(const char *scenario, const char *env) {
    Run run = run_checked(&(Job){.program = "failed_calls", .args = scenario, .env = env});
    expect_status(&run, OWN_STATUS);
    cr_assert_eq(report_length(&run, "findings"), 0, "%s", run_describe(&run));
    return run;
}

Test(failed_calls, a_device_that_does_not_exist) {
    Run run = run_failing("missing_device", NULL);
    cr_assert_eq(report_length(&run, "api_errors"), 1);
    expect_text(&run, "api_errors.0.call", "cuDeviceGet");
    expect_text(&run, "api_errors.0.status", "CUDA_ERROR_INVALID_DEVICE");
    expect_text(&run, "api_errors.0.stack.0.function", "missing_device");
    expect_text(&run, "verdict", "clean");
}

// NVIDIA's runtime may refuse the index without asking the driver.
Test(failed_calls, a_device_that_the_runtime_refuses) {
    Run run = run_failing("missing_device_in_runtime", NULL);
    if (report_length(&run, "api_errors") > 0) {
        expect_text(&run, "api_errors.0.status", "CUDA_ERROR_INVALID_DEVICE");
    }
    expect_number(&run, "process.exit_code", OWN_STATUS);
    expect_text(&run, "verdict", "clean");
}

Test(failed_calls, no_device_at_all) {
    Run run = run_failing("counts_devices", "CUDA_VISIBLE_DEVICES=");
    expect_text(&run, "api_errors.0.call", "cuInit");
    expect_text(&run, "api_errors.0.status", "CUDA_ERROR_NO_DEVICE");
}

Test(failed_calls, counting_devices_starts_no_session) {
    Run run = run_preloaded(&(Job){.program = "failed_calls", .args = "counts_devices"});
    expect_status(&run, 0);
    cr_assert_null(run.report);
}

Test(failed_calls, a_second_handle_when_memory_is_full) {
    require_simulator(); // a GPU's free memory cannot be taken to the last byte
    Run run = run_failing("second_handle", text("FIRSTNAN_SIM_MEMORY=%d", 64 * MIB));
    cr_assert_eq(report_length(&run, "api_errors"), 1);
    expect_text(&run, "api_errors.0.call", "cublasCreate");
    expect_text(&run, "api_errors.0.status", "CUBLAS_STATUS_ALLOC_FAILED");
    expect_text(&run, "api_errors.0.stack.0.function", "evaluate");
    expect_number(&run, "api_errors.0.step", 200);
    expect_number(&run, "api_errors.0.memory.free", 0);
    expect_number(&run, "api_errors.0.memory.total", 64 * MIB);
    expect_text(&run, "api_errors.0.memory.largest.0.site.stack.0.function", "keep_history");
    expect_number(&run, "api_errors.0.memory.largest.0.count", 200);
    expect_text(&run, "api_errors.0.memory.largest.1.site.stack.0.function", "create_model");
    expect_number(&run, "api_errors.0.memory.largest.1.bytes", MIB);

    double accounted = report_number(&run, "api_errors.0.memory.own");
    for (int i = 0; i < report_length(&run, "api_errors.0.memory.largest"); i++) {
        accounted += report_number(&run, text("api_errors.0.memory.largest.%d.bytes", i));
    }
    cr_assert_eq(accounted, sim_counter(&run, "device_bytes_peak"));
    expect_contains(run.err, "CUBLAS_STATUS_ALLOC_FAILED");
}

Test(failed_calls, repeats_fold_and_leave_the_verdict_alone) {
    Run run = run_checked(&(Job){.program = "failed_calls", .args = "retries_allocation"});
    expect_clean(&run);
    cr_assert_eq(report_length(&run, "api_errors"), 1);
    expect_text(&run, "api_errors.0.status", "CUDA_ERROR_OUT_OF_MEMORY");
    expect_number(&run, "api_errors.0.count", 3);
    cr_assert_gt(report_number(&run, "api_errors.0.memory.free"), 0);
    cr_assert_eq(report_length(&run, "api_errors.0.in_flight"), 0);
}

static void expect_third_gemm_in_flight(const Run *run) {
    expect_text(run, "api_errors.0.status", "CUDA_ERROR_ILLEGAL_ADDRESS");
    cr_assert_eq(report_length(run, "api_errors.0.in_flight"), 1, "%s", run_describe(run));
    expect_text(run, "api_errors.0.in_flight.0.op", "cublasSgemm");
    expect_number(run, "api_errors.0.in_flight.0.call", 3);
    expect_number(run, "api_errors.0.in_flight.0.step", 3);
}

Test(failed_calls, a_sticky_error_names_the_ops_in_flight) {
    Run run = run_failing("illegal_address", NULL);
    expect_third_gemm_in_flight(&run);
    expect_text(&run, "verdict", "incomplete");
}

Test(failed_calls, ops_in_flight_include_those_that_were_not_checked) {
    Run run = run_failing("illegal_address", "FIRSTNAN_EXCLUDE='cublas*'");
    expect_third_gemm_in_flight(&run);
}

Test(failed_calls, not_ready_is_no_error) {
    Run run = run_checked(
        &(Job){.program = "failed_calls", .args = "polls", .env = "FIRSTNAN_SIM_QUIET_MS=3600000"});
    expect_clean(&run);
    cr_assert_eq(report_length(&run, "api_errors"), 0);
    if (on_simulator()) {
        cr_assert_str_eq(run.out, "cudaErrorNotReady\n");
    }
}
