// Reads the choice of target and looks for a real GPU.
#include "tests/e2e/target.h"

#include <cuda.h>
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

Target target_current(void) {
    const char *name = getenv("E2E_TARGET");
    if (!name || strcmp(name, "simulator") == 0) {
        return TARGET_SIMULATOR;
    }
    if (strcmp(name, "gpu") == 0) {
        return TARGET_GPU;
    }
    if (strcmp(name, "gpu-static") == 0) {
        return TARGET_GPU_STATIC;
    }
    errx(EXIT_FAILURE, "E2E_TARGET is '%s', but must be simulator, gpu or gpu-static", name);
}

static void *driver_function(void *driver, const char *name) {
    void *function = dlsym(driver, name);
    if (!function) {
        errx(EXIT_FAILURE, "no GPU: %s", dlerror());
    }
    return function;
}

#define CALL_DRIVER(driver, function, ...)                                                         \
    do {                                                                                           \
        __typeof__(function) *call = driver_function(driver, #function);                           \
        CUresult status = call(__VA_ARGS__);                                                       \
        if (status != CUDA_SUCCESS) {                                                              \
            errx(EXIT_FAILURE, "no GPU: %s returned %d", #function, (int)status);                  \
        }                                                                                          \
    } while (0)

static _Noreturn void exit_with_whether_there_is_a_gpu(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) {
        errx(EXIT_FAILURE, "no GPU: %s", dlerror());
    }
    CUdevice device;
    char name[256];
    int version;
    CALL_DRIVER(driver, cuInit, 0);
    CALL_DRIVER(driver, cuDeviceGet, &device, 0);
    CALL_DRIVER(driver, cuDeviceGetName, name, sizeof name, device);
    CALL_DRIVER(driver, cuDriverGetVersion, &version);
    if (strcmp(name, "firstnan simulator") == 0) {
        errx(EXIT_FAILURE, "no GPU: libcuda.so.1 is the simulator's");
    }
    errx(EXIT_SUCCESS, "%s, with a driver for CUDA %d.%d", name, version / 1000,
         version % 1000 / 10);
}

// In a child, so that the process that starts the tests never holds the driver.
bool target_has_gpu(void) {
    pid_t child = fork();
    if (child == 0) {
        exit_with_whether_there_is_a_gpu();
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        err(EXIT_FAILURE, "cannot look for a GPU");
    }
    return status == 0;
}
