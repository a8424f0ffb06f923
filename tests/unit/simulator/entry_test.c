// How the driver is found, when it answers, and what it says of calls that it lacks.
#include "tests/unit/simulator/fixture.h"

#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PER_THREAD = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
};

// Exported from the test, and so found first, as a preload's hook is.
CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_ERROR_UNKNOWN;
}

static void *exported(const char *symbol) {
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), symbol);
    cr_assert_not_null(function, "%s is not exported", symbol);
    return function;
}

static void *resolved(const char *name, int version, int flags,
                      CUdriverProcAddressQueryResult expected) {
    void *function = &function;
    CUdriverProcAddressQueryResult status;
    OK(cuGetProcAddress(name, &function, version, flags, &status));
    cr_assert_eq(status, expected, "%s at %d has status %d", name, version, status);
    return function;
}

Test(entry, an_older_driver_lacks_newer_entry_points) {
    int version;
    void *function;
    setenv("FIRSTNAN_SIM_DRIVER", "12020", 1);
    OK(cuDriverGetVersion(&version));
    cr_assert_eq(version, 12020);
    cr_assert_null(resolved("cuFuncGetName", 12020, 0, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND));
    cr_assert_eq(cuGetProcAddress("cuInit", &function, 12030, 0, NULL), CUDA_ERROR_INVALID_VALUE);
}

Test(entry, each_version_and_flavour_resolves_to_its_own_export) {
    static const struct {
        const char *name;
        int version, flags;
        const char *symbol;
    } cases[] = {
        {"cuMemAlloc", 3020, 0, "cuMemAlloc_v2"},
        {"cuMemAlloc", CUDA_VERSION, PER_THREAD, "cuMemAlloc_v2"},
        {"cuLaunchKernel", CUDA_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM, "cuLaunchKernel"},
        {"cuLaunchKernel", 7000, PER_THREAD, "cuLaunchKernel_ptsz"},
        {"cuLaunchKernel", 4000, PER_THREAD, "cuLaunchKernel"},
        {"cuMemcpyHtoD", 7000, PER_THREAD, "cuMemcpyHtoD_v2_ptds"},
        {"cuStreamBeginCapture", 10000, PER_THREAD, "cuStreamBeginCapture_ptsz"},
        {"cuStreamBeginCapture", 10010, 0, "cuStreamBeginCapture_v2"},
        {"cuGetProcAddress", 11030, 0, "cuGetProcAddress"},
        {"cuGetProcAddress", 12000, 0, "cuGetProcAddress_v2"},
        {"cuCtxSynchronize", 12040, 0, "cuCtxSynchronize"},
#if CUDA_VERSION >= 13000
        {"cuCtxSynchronize", 13000, 0, "cuCtxSynchronize_v2"},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_eq(
            resolved(cases[i].name, cases[i].version, cases[i].flags, CU_GET_PROC_ADDRESS_SUCCESS),
            exported(cases[i].symbol), "%s", cases[i].symbol);
    }
}

Test(entry, a_missing_symbol_is_null_with_a_reason) {
    cr_assert_null(resolved("", 0, 0, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND));
    cr_assert_null(resolved("cuMemAlloc_v2", 12000, 0, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND));
    cr_assert_null(resolved("cuFuncGetName", 12020, 0, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT));
    void *function = NULL;
    GIVES(cuGetProcAddress("cuInit", &function, CUDA_VERSION + 10, 0, NULL),
          CUDA_ERROR_INVALID_VALUE);
    PFN_cuGetProcAddress_v11030 older = exported("cuGetProcAddress");
    GIVES(older("cuNothing", &function, 12000, 0), CUDA_ERROR_NOT_FOUND);
}

Test(entry, a_preloads_function_is_never_handed_out) {
    cr_assert_eq(dlsym(RTLD_DEFAULT, "cuDeviceGet"), (void *)cuDeviceGet);
    cr_assert_neq(resolved("cuDeviceGet", 2000, 0, CU_GET_PROC_ADDRESS_SUCCESS),
                  (void *)cuDeviceGet);
}

Test(entry, what_is_not_simulated_fails_loudly, .init = collect_complaints) {
    device_start();
    const void *table = NULL;
    GIVES(cuGetExportTable(&table, &(CUuuid){0}), CUDA_ERROR_NOT_SUPPORTED);
    assert_contains(complaints(), "-cudart shared");
    PFN_cuArrayDestroy_v2000 destroy =
        resolved("cuArrayDestroy", 2000, 0, CU_GET_PROC_ADDRESS_SUCCESS);
    GIVES(destroy(NULL), CUDA_ERROR_NOT_SUPPORTED);
    assert_contains(complaints(), "firstnan simulator: cuArrayDestroy is not simulated\n");
}

static void expect_no_driver(void) {
    int count = 0;
    GIVES(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
}

static void expect_no_driver_ever(void) {
    GIVES(cuInit(0), CUDA_ERROR_NOT_INITIALIZED);
    expect_no_driver();
}

Test(entry, calls_fail_before_init_and_after_fork) {
    expect_no_driver();
    cr_assert_eq(in_child(device_start), 0);
    device_start();
    cr_assert_eq(in_child(expect_no_driver_ever), 0);
    OK(cuCtxSynchronize());
}

static void expect_shut_down(void) {
    GIVES(cuCtxSynchronize(), CUDA_ERROR_DEINITIALIZED);
}

static void expect_running(void) {
    OK(cuCtxSynchronize());
}

static void call_from_exit_handlers(void) {
    atexit(expect_shut_down);
    device_start();
    atexit(expect_running);
}

Test(entry, only_exit_handlers_registered_after_init_find_the_driver_running) {
    cr_assert_eq(in_child(call_from_exit_handlers), 0);
}

Test(entry, errors_have_names) {
    const char *name = NULL;
    OK(cuGetErrorName(CUDA_ERROR_ILLEGAL_ADDRESS, &name));
    assert_equal(name, "CUDA_ERROR_ILLEGAL_ADDRESS");
    GIVES(cuGetErrorString((CUresult)12345, &name), CUDA_ERROR_INVALID_VALUE);
    cr_assert_null(name);
}

static void assert_program_prints(const char *program, const char *default_stream) {
    Outcome outcome = shell("LD_LIBRARY_PATH='%s' '%s'", SIMULATOR_FOLDER, built(program));
    assert_equal(outcome.out, text_format("firstnan simulator sm_90 x2\n"
                                          "threads 1024 blocks 8\n"
                                          "launched 48\n"
                                          "replayed 192\n"
                                          "variables 106 16\n"
                                          "copied a.b.c...\n"
                                          "types 0 1 2 3\n"
                                          "stream 0 is %s\n"
                                          "cudaErrorInvalidConfiguration then cudaSuccess\n"
                                          "cudaErrorIllegalAddress then cudaErrorIllegalAddress\n"
                                          "after a reset 100\n"
                                          "at exit cudaErrorCudartUnloading\n",
                                          default_stream));
    cr_assert_eq(outcome.status, 0);
}

Test(runtime, an_ordinary_program_runs, .init = scratch_enter, .fini = scratch_leave) {
    assert_program_prints("program", "legacy");
    assert_program_prints("program-per-thread", "per-thread");
}
