// cuDNN's two APIs, in a program that loads it as Python does.
#include "tests/e2e/harness.h"

enum {
    STATUS_NO_LIBRARY = 77
};

static Run run_dnn(const char *args, const char *env) {
    Run run = run_checked(&(Job){.program = "dnn_calls", .args = args, .env = env});
    if (run.status == STATUS_NO_LIBRARY && (env || !on_simulator())) {
        cr_skip_test("needs NVIDIA's cuDNN on the library path");
    }
    return run;
}

Test(dnn, legacy_calls_pass_over_gaps_and_keep_their_arguments) {
    Run run = run_dnn("legacy 0", NULL);
    expect_clean(&run);
    cr_assert_str_eq(run.out, "2.00\n"); // the inverse root of epsilon, which travels as a double
    expect_number(&run, "coverage.ops", 2);
    cr_assert_eq(report_length(&run, "operators.1.outputs"), 5);
}

Test(dnn, a_convolution_is_the_origin_and_its_reader_a_victim) {
    Run run = run_dnn("legacy 1e30", NULL);
    expect_first_bad(&run, "cudnnConvolutionForward", 1);
    expect_text(&run, "first_bad.output.name", "y");
    expect_number(&run, "first_bad.output.pos_inf", 16);
    expect_number(&run, "first_bad.output.nan", 0);
    expect_text(&run, "first_bad.fate", "spread");
    cr_assert_eq(report_length(&run, "first_bad.inputs"), 2);
    cr_assert_eq(report_length(&run, "findings"), 1);
}

Test(dnn, a_refused_call_is_an_error_and_no_op) {
    Run run = run_dnn("wrong_shape", NULL);
    expect_text(&run, "api_errors.0.call", "cudnnConvolutionForward");
    expect_contains(report_text(&run, "api_errors.0.status"), "CUDNN_STATUS_BAD_PARAM");
    expect_number(&run, "coverage.ops", 0);
}

Test(dnn, a_plan_is_checked_by_the_tensors_that_went_into_it) {
    Run run = run_dnn("backend 1", NULL);
    expect_clean(&run);
    run = run_dnn("backend 1e30", NULL);
    expect_first_bad(&run, "cudnnBackendExecute", 1);
    expect_text(&run, "first_bad.cause", "computed");
    expect_number(&run, "first_bad.output.pos_inf", 16);
    expect_number(&run, "first_bad.output.elements", 16);
}

// It finds its own functions in its sublibraries with dlsym, and so meets the hooks again.
Test(dnn, the_real_library_works_behind_the_hooks) {
    Run run = run_dnn("descriptors", on_simulator() ? "LD_LIBRARY_PATH=" : "");
    cr_assert_str_eq(run.out, "7\n8\n", "%s", run_describe(&run));
}
