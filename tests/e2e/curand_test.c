#include <stdlib.h>

#include "tests/e2e/harness.h"

// The runner of the packed suite sets this.
static void require_curand(void) {
    if (getenv("E2E_WITHOUT_CURAND")) {
        cr_skip_test("needs cuRAND");
    }
}

Test(curand, floats_are_scanned_and_integers_are_no_op) {
    require_curand();
    Run run = run_checked(&(Job){.program = "random_numbers"});
    expect_first_bad(&run, "curandGenerateLogNormal", 1);
    expect_number(&run, "first_bad.output.pos_inf", 100);
    expect_number(&run, "first_bad.arguments.mean", 1000);
    expect_number(&run, "coverage.ops", 3);
    expect_number(&run, "coverage.checked", 3);
    expect_text(&run, "operators.1.outputs.0.dtype", "f64");
}
