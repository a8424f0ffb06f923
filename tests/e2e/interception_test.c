// Calls reach the hooks by every route, and nothing else is disturbed.
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/harness.h"

enum {
    LAUNCHES = 96
};

static void expect_all_launches_caught(const Run *run) {
    cr_assert_str_eq(run->out, text("%d\n", LAUNCHES), "%s", run_describe(run));
    expect_first_bad(run, "put", 1);
    expect_number(run, "coverage.ops", LAUNCHES);
    expect_number(run, "coverage.checked", LAUNCHES);
    double caught = 0;
    for (int i = 0; i < report_length(run, "findings"); i++) {
        expect_text(run, text("findings.%d.output.name", i), "arg1");
        expect_number(run, text("findings.%d.output.first_index", i), 5);
        caught += report_number(run, text("findings.%d.count", i));
    }
    cr_assert_eq(caught, LAUNCHES);
}

static void expect_route_hooked(const char *route) {
    FOR_EACH_METHOD (options) {
        Run run =
            run_checked(&(Job){.program = "launch_routes", .args = route, .options = options});
        expect_all_launches_caught(&run);
        for (int i = 0; i < report_length(&run, "operators"); i++) {
            expect_text(&run, text("operators.%d.method", i),
                        strstr(options, "scan") ? "inferred" : "probe");
        }
    }
}

Test(interception, by_exported_symbol) {
    expect_route_hooked("linked");
}

Test(interception, by_dlsym) {
    expect_route_hooked("by_dlsym");
}

Test(interception, by_proc_address) {
    expect_route_hooked("by_version");
}

Test(interception, by_proc_address_at_another_version) {
    expect_route_hooked("by_toolkit_version");
}

Test(interception, of_enumerated_kernels) {
    expect_route_hooked("from_enumerated_handles");
}

Test(interception, users_preload_sees_its_calls_before_or_after) {
    const char *user = build_path("tests/programs/mocks/libuser_preload.so");
    const char *own = build_path("inject/libfirstnan.so");
    Job job = {.program = "launch_routes", .args = "linked", .env = text("LD_PRELOAD=%s", user)};
    Run before = run_checked(&job);
    job.env = text("LD_PRELOAD=%s:%s", own, user);
    Run after = run_alone(&job);
    expect_all_launches_caught(&before);
    expect_all_launches_caught(&after);
    expect_contains(before.err, "the user's preload saw 16 launches");
    expect_contains(after.err, "the user's preload saw 16 launches");
}

Test(interception, process_without_cuda_is_untouched) {
    Job job = {.program = "lookups", .env = "LD_BIND_NOW=1"};
    Run alone = run_alone(&job);
    Run preloaded = run_preloaded(&job);
    expect_contains(alone.out, "default cuLaunchKernel: missing, an error");
    expect_contains(alone.out, "RTLD_NEXT keeps its caller: 1");
    cr_assert_str_eq(preloaded.out, alone.out);
    cr_assert_null(preloaded.report);
}

Test(interception, command_without_cuda_is_incomplete) {
    Run run = run_checked(&(Job){.program = "lookups", .options = "--min-coverage 0"});
    expect_status(&run, STATUS_INCOMPLETE);
    expect_text(&run, "verdict", "incomplete");
}

// The mock driver prints "name version flags library" for each function that the runtime holds.
static void expect_runtime_gets_hooks(const char *program) {
    const char *inherited = getenv("LD_LIBRARY_PATH");
    Run run = run_preloaded(
        &(Job){.program = build_path(program),
               .env = text("LD_LIBRARY_PATH=%s:%s", build_path("tests/programs/mocks"),
                           inherited ? inherited : "/nonexistent")});
    expect_contains(run.err, "no CUDA-capable device"); // NVIDIA's words for the mock's answer
    static const char *const hooked[] = {"cuLaunchKernel 4000 0",
                                         "cuLaunchKernel 7000 2",
                                         "cuLaunchKernelEx 11060 0",
                                         "cuLaunchKernelEx 11060 2",
                                         "cuLaunchCooperativeKernel 9000 0",
                                         "cuLaunchCooperativeKernel 9000 2",
                                         "cuGraphLaunch 10000 0",
                                         "cuGraphLaunch 10000 2",
                                         "cuMemAlloc 3020 0",
                                         "cuMemFree 3020 0",
                                         "cuMemAllocAsync 11020 0",
                                         "cuMemAllocAsync 11020 2",
                                         "cuMemcpyDtoH 3020 0",
                                         "cuMemcpyDtoH 7000 2",
                                         "cuMemcpyAsync 4000 0",
                                         "cuMemsetD8 3020 0",
                                         "cuCtxSynchronize 2000 0",
                                         "cuStreamSynchronize 7000 2",
                                         "cuGetProcAddress 11030 0",
                                         "cuGetProcAddress 12000 0"};
    for (size_t i = 0; i < sizeof hooked / sizeof *hooked; i++) {
        expect_contains(run.out, text("\n%s libfirstnan.so\n", hooked[i]));
    }
    expect_contains(run.out, "\ncuDeviceGetCount 2000 0 libcuda.so.1\n");
    expect_text(&run, "api_errors.0.call", "cuInit");
}

Test(interception, nvidias_static_runtime_gets_the_hooks) {
    expect_runtime_gets_hooks("tests/programs/scale-static");
}

Test(interception, nvidias_shared_runtime_gets_the_hooks) {
    expect_runtime_gets_hooks("tests/programs/scale");
}

Test(interception, the_log_tells_what_was_found_and_hooked) {
    Job job = {.program = "launch_routes", .args = "by_version", .env = "FIRSTNAN_LOG=info"};
    Run info = run_checked(&job);
    expect_all_launches_caught(&info);
    expect_contains(info.err, "is checking launch_routes");
    expect_contains(info.err, "libcuda.so.1, for CUDA 1");
    cr_assert_null(strstr(info.err, "cuGetProcAddress("), "%s", info.err);
    job.env = "FIRSTNAN_LOG=DEBUG";
    expect_contains(run_checked(&job).err,
                    "cuGetProcAddress(cuLaunchKernel, 7000, 2): cuLaunchKernel_ptsz\n");
    job.env = "FIRSTNAN_LOG=";
    cr_assert_null(strstr(run_checked(&job).err, "firstnan: log"));
}

Test(interception, a_wrong_log_level_is_refused) {
    Run run = run_checked(&(Job){.program = "lookups", .env = "FIRSTNAN_LOG=1"});
    expect_status(&run, 125);
    expect_contains(run.err, "FIRSTNAN_LOG must be off, info or debug");
}

// The mock exports next to nothing.
Test(interception, the_log_names_each_function_that_the_driver_lacks) {
    Run run = run_preloaded(&(Job){
        .program = build_path("tests/programs/scale-static"),
        .env = text("FIRSTNAN_LOG=info LD_LIBRARY_PATH=%s", build_path("tests/programs/mocks"))});
    expect_contains(run.err, "the driver lacks cuFuncGetParamInfo");
    expect_contains(run.err, "the driver lacks cuStreamGetId");
}
