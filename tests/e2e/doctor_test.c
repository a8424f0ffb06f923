// `firstnan doctor` on the current target.
#include "tests/e2e/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static Run run_doctor(const char *env) {
    return run_alone(&(Job){.program = build_path("tool/firstnan"), .args = "doctor", .env = env});
}

// NVIDIA's static runtime cannot run on the simulator. In this installation the doctor's program is
// linked with the shared one.
static Run run_doctor_with_shared_runtime(const char *env) {
    return run_alone(&(Job){
        .program = "/bin/sh",
        .args = text("-c 'mkdir bin lib && cp \"$0\" bin && cp \"$1\" lib && "
                     "cp \"$2\" lib/firstnan-checkup && exec bin/firstnan doctor' '%s' '%s' '%s'",
                     build_path("tool/firstnan"), build_path("inject/libfirstnan.so"),
                     build_path("tests/hardware/checkup-shared")),
        .env = env});
}

static void expect_every_path(const Run *run) {
    expect_contains(run->out, "  runtime    caught in a kernel that the static runtime launched\n"
                              "  runtime    caught in a kernel that the static runtime captured\n\n"
                              "firstnan catches NaN on this machine, on every path\n");
    expect_status(run, 0);
}

Test(doctor, catches_a_nan_on_each_path_whatever_the_settings) {
    Run run = run_doctor("FIRSTNAN_EXCLUDE='*' FIRSTNAN_METHOD=scan FIRSTNAN_OUTPUT=mine.json "
                         "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4");
    expect_contains(run.out, "  toolkit    CUDA ");
    expect_contains(run.out, "  driver     CUDA ");
    expect_contains(run.out, on_simulator() ? "0: firstnan simulator, sm_90" : "  device     0: ");
    expect_contains(run.out, "libcublas.so");
    expect_contains(run.out, "  probe      caught in a kernel, under --method auto\n"
                             "  inferred   caught in a kernel, under --method scan\n"
                             "  scan       caught in a cuBLAS call\n"
                             "  library    caught in a CUkernel with this toolkit's PTX\n"
                             "  graph      caught in a captured CUkernel\n"
                             "  graph      caught in a captured cuBLAS call\n");
    if (on_simulator()) {
        expect_contains(run.out, "not tried in a kernel that the static runtime launched: "
                                 "cudaMalloc failed with cudaError");
        expect_contains(run.out, ". The same happens without firstnan.\n");
        expect_contains(run.out, "on the 6 of 8 paths that could be tried\n");
    } else {
        expect_every_path(&run);
    }
    expect_status(&run, 0);
    cr_assert_str_eq(run.err, "");
}

Test(doctor, catches_a_nan_through_the_runtime) {
    require_simulator();
    Run run = run_doctor_with_shared_runtime(NULL);
    expect_every_path(&run);
}

Test(doctor, fails_a_device_that_computes_wrongly) {
    require_simulator();
    Run run = run_doctor("FIRSTNAN_SIM_PLANT=gemm:1");
    expect_contains(run.out, "FAILED in a cuBLAS call: call 1 gave a wrong result");
    expect_contains(run.out, "FAILED in a captured cuBLAS call: call 1 gave a wrong result");
    expect_contains(run.out, "2 of the 6 paths that were tried failed");
    expect_status(&run, STATUS_BAD);

    run = run_doctor_with_shared_runtime("FIRSTNAN_SIM_PLANT=checkup_divide:1");
    expect_contains(run.out, "runtime captured: call 1 gave a wrong result");
    expect_contains(run.out, "6 of the 8 paths that were tried failed");
    expect_status(&run, STATUS_BAD);
}

Test(doctor, fails_a_probe_that_falls_back) {
    require_simulator();
    const char *assembler = text("%s/no-twins", getenv("E2E_SCRATCH"));
    FILE *script = fopen(assembler, "we");
    fputs("#!/bin/sh\n! grep -qs firstnan -- \"$@\" </dev/null && exec ptxas \"$@\"\n", script);
    cr_assert(fclose(script) == 0 && chmod(assembler, 0700) == 0);
    Run run = run_doctor_with_shared_runtime(
        text("FIRSTNAN_CACHE=off FIRSTNAN_SIM_PTXAS='%s' FIRSTNAN_SIM_CACHE=empty", assembler));
    expect_contains(run.out, "this toolkit's PTX: only another method caught it: ");
    expect_contains(run.out, "5 of the 8 paths that were tried failed");
    expect_status(&run, STATUS_BAD);
}
