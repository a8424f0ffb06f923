// The parts of cuBLAS that are no GEMM, and the evidence that a library call gives.
#include <signal.h>

#include "tests/e2e/harness.h"

static Run run_blas(const char *scenario) {
    return run_checked(&(Job){.program = "blas_calls", .args = scenario});
}

Test(blas, gaps_and_the_other_triangle_raise_nothing) {
    Run run = run_blas("healthy");
    expect_clean(&run);
    cr_assert_str_eq(run.out, "20\n");
    expect_number(&run, "coverage.ops", 7);
    expect_text(&run, "operators.1.name", "cublasSaxpy_64");
    expect_number(&run, "operators.2.outputs.0.absmax", 20);
    expect_number(&run, "operators.3.outputs.0.absmax", 9);
}

Test(blas, a_triangle_is_blamed_for_its_own_elements) {
    Run run = run_blas("triangle");
    expect_first_bad(&run, "cublasSsyrk", 1);
    expect_number(&run, "first_bad.output.nan", 0);
    expect_number(&run, "first_bad.output.pos_inf", 1);
    expect_number(&run, "first_bad.output.first_index", 8);
    expect_text(&run, "first_bad.arguments.uplo", "upper");
}

Test(blas, a_result_on_the_host_is_reported_before_the_program_sees_it) {
    Run run = run_blas("host_result");
    cr_assert_eq(run.signal, SIGABRT, "%s", run_describe(&run));
    expect_first_bad(&run, "cublasSdot", 1);
    expect_text(&run, "first_bad.value", "+inf");
    expect_text(&run, "first_bad.cause", "computed");
    expect_text(&run, "first_bad.fate", "spread");
}

Test(blas, a_result_on_the_host_is_traced_to_its_input) {
    Run run = run_blas("host_result_of_bad_input");
    expect_first_bad(&run, "cublasSasum", 1);
    expect_text(&run, "first_bad.cause", "uploaded");
}

Test(blas, a_factor_on_the_device_carries_its_origin) {
    Run run = run_blas("device_factor");
    expect_first_bad(&run, "cublasSdot", 1);
    cr_assert_eq(report_length(&run, "findings"), 1);
    expect_text(&run, "first_bad.fate", "spread");
    expect_number(&run, "operators.1.bad_calls", 1);
}

Test(blas, a_gemm_shows_its_shape_and_factors) {
    Run run = run_blas("nan_factor");
    expect_first_bad(&run, "cublasSgemm", 1);
    expect_text(&run, "first_bad.arguments.alpha", "nan");
    expect_text(&run, "first_bad.arguments.transa", "T");
    expect_text(&run, "first_bad.arguments.compute_type", "CUBLAS_COMPUTE_32F");
    expect_number(&run, "first_bad.arguments.k", 2);
    cr_assert_eq(report_length(&run, "first_bad.inputs"), 2); // beta is 0
}

Test(blas, a_routine_from_dlsym_is_checked) {
    Run run = run_blas("looked_up");
    expect_first_bad(&run, "cublasSscal", 1);
    expect_text(&run, "first_bad.stack.0.function", "looked_up");
}

Test(blas, a_grouped_matmul_is_unchecked_and_not_clean) {
    require_simulator();
    Run run = run_blas("grouped");
    cr_assert_str_eq(run.out, "inf\n", "%s", run_describe(&run));
    expect_status(&run, STATUS_INCOMPLETE);
    expect_text(&run, "coverage.unchecked.0.name", "cublasLtMatmul");
    expect_contains(report_text(&run, "coverage.unchecked.0.reason"), "grouped");
}
