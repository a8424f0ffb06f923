// Library calls are scanned exactly, by their arguments.
#include <stdio.h>
#include <string.h>

#include "tests/e2e/harness.h"

enum {
    FORMS = 56 // at least; CUDA 12.5 added two
};

static Run run_gemms(const char *scenario) {
    return run_checked(&(Job){.program = "gemm_forms", .args = scenario});
}

Test(gemm, garbage_in_padding_and_under_beta_zero_raises_nothing) {
    Run run = run_gemms("garbage");
    expect_clean(&run);
    cr_assert_geq(report_length(&run, "operators"), FORMS);
    expect_number(&run, "coverage.ops", report_length(&run, "operators"));
}

Test(gemm, every_form_finds_the_nan_in_its_last_element) {
    Run run = run_gemms("one_nan");
    expect_status(&run, STATUS_BAD);
    const char *line = run.out;
    char op[64], dtype[8];
    int index, length, form = 0;
    // NOLINTNEXTLINE(cert-err34-c): the program's own output, checked by the count below
    for (; sscanf(line, "%63s %7s %d%n", op, dtype, &index, &length) == 3; line += length, form++) {
        char *version = strstr(op, "_v2");
        if (version) {
            memmove(version, version + 3, strlen(version + 3) + 1);
        }
        expect_text(&run, text("findings.%d.op", form), op);
        expect_text(&run, text("findings.%d.dtype", form), dtype);
        expect_text(&run, text("operators.%d.method", form), "scan");
        expect_number(&run, text("findings.%d.output.first_index", form), index);
        expect_number(&run, text("findings.%d.output.nan", form), dtype[0] == 'c' ? 2 : 1);
    }
    cr_assert_geq(form, FORMS);
    cr_assert_eq(report_length(&run, "findings"), form);
}

Test(gemm, integer_output_is_no_op) {
    Run run = run_gemms("integers");
    expect_clean(&run);
    expect_number(&run, "coverage.ops", 1);
    expect_text(&run, "operators.0.name", "cublasSgemm");
}

Test(gemm, bias_gradient_is_an_output) {
    Run run = run_gemms("bias_gradient");
    expect_first_bad(&run, "cublasLtMatmul", 1);
    expect_text(&run, "first_bad.output.name", "bias");
    expect_number(&run, "first_bad.output.pos_inf", 24);
}

Test(gemm, call_without_a_hook_is_not_clean) {
    Run run = run_gemms("call_without_hook");
    expect_status(&run, STATUS_INCOMPLETE);
    cr_assert_geq(report_length(&run, "coverage.unchecked"), 1);
}

Test(gemm, refused_call_is_an_error_and_no_op) {
    Run run = run_gemms("wrong_leading_dimension");
    expect_status(&run, 1);
    expect_text(&run, "api_errors.0.call", "cublasSgemm");
    expect_text(&run, "api_errors.0.status", "CUBLAS_STATUS_INVALID_VALUE");
    expect_number(&run, "coverage.ops", 0);
}
