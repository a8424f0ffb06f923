// `firstnan doctor` on the current target.
#include "tests/e2e/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static Run run_doctor(const char *env) {
    return run_alone(&(Job){.program = build_path("tool/firstnan"), .args = "doctor", .env = env});
}

Test(doctor, catches_a_nan_by_every_method_whatever_the_settings) {
    Run run = run_doctor("FIRSTNAN_EXCLUDE='*' FIRSTNAN_METHOD=scan FIRSTNAN_OUTPUT=mine.json "
                         "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4");
    expect_contains(run.out, "  driver     CUDA ");
    expect_contains(run.out, on_simulator() ? "0: firstnan simulator, sm_90" : "  device     0: ");
    expect_contains(run.out, "libcublas.so");
    expect_contains(run.out, "  probe      caught in a kernel, under --method auto\n"
                             "  inferred   caught in a kernel, under --method scan\n"
                             "  scan       caught in a cuBLAS call\n");
    expect_contains(run.out, "firstnan catches NaN on this machine, by every method\n");
    expect_status(&run, 0);
    cr_assert_str_eq(run.err, "");
}

Test(doctor, fails_a_device_that_computes_wrongly) {
    require_simulator();
    Run run = run_doctor("FIRSTNAN_SIM_PLANT=gemm:1");
    expect_contains(run.out, "FAILED in a cuBLAS call: call 1 gave a wrong result");
    expect_contains(run.out, "2 of firstnan's 3 methods worked");
    expect_status(&run, STATUS_BAD);
}

Test(doctor, fails_a_probe_that_falls_back) {
    require_simulator();
    const char *assembler = text("%s/no-twins", getenv("E2E_SCRATCH"));
    FILE *script = fopen(assembler, "we");
    fputs("#!/bin/sh\n! grep -qs firstnan -- \"$@\" </dev/null && exec ptxas \"$@\"\n", script);
    cr_assert(fclose(script) == 0 && chmod(assembler, 0700) == 0);
    Run run = run_doctor(
        text("FIRSTNAN_CACHE=off FIRSTNAN_SIM_PTXAS='%s' FIRSTNAN_SIM_CACHE=empty", assembler));
    expect_contains(run.out, "only another method caught it: ");
    expect_status(&run, STATUS_BAD);
}
