#include "inject/system/driver.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "inject/system/loader.h"
#include "inject/system/log.h"

Driver driver;
static Driver real;

static _Thread_local unsigned relaxed_depth;
static _Thread_local bool must_restore_mode;
static _Thread_local CUstreamCaptureMode programs_mode;

const Driver *driver_relax(void) {
    if (relaxed_depth++ == 0) {
        programs_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        must_restore_mode = real.ThreadExchangeStreamCaptureMode(&programs_mode) == CUDA_SUCCESS;
    }
    return &real;
}

void driver_unrelax(void) {
    if (--relaxed_depth == 0 && must_restore_mode) {
        real.ThreadExchangeStreamCaptureMode(&programs_mode);
    }
}

// All of these functions take only integers and pointers, eleven at most. The calling convention
// passes each in a word, and a callee ignores those beyond its own, so one type serves for all.
#define WORDS(Word)                                                                                \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k
typedef CUresult DriverCall(WORDS(uint64_t));

#define RELAXED(name, suffix, version)                                                             \
    static CUresult relaxed_##name(WORDS(uint64_t)) {                                              \
        driver_relax();                                                                            \
        CUresult status = ((DriverCall *)(void *)real.name)(WORDS());                              \
        driver_unrelax();                                                                          \
        return status;                                                                             \
    }
DRIVER_FUNCTIONS(RELAXED)

static void *find(const SharedObject *library, const char *symbol) {
    static char reason[128];
    void *function = shared_object_function(library, symbol);
    if (!function) {
        log_info("the driver lacks %s, so nothing can be checked", symbol);
    }
    if (!function && !driver.shortcoming) {
        snprintf(reason, sizeof reason,
                 "the driver lacks %s; firstnan needs one for CUDA 12.4 or later", symbol);
        driver.shortcoming = reason;
    }
    return function;
}

bool driver_find(SharedObject *library) {
    return shared_object_at(loader_find_in_loaded(DRIVER_SONAME, "cuInit"), library);
}

void driver_load(const SharedObject *library) {
    driver.path = library->dlpi_name;
#define LOAD(name, suffix, version)                                                                \
    real.name = (PFN_cu##name##_v##version)find(library, "cu" #name #suffix);                      \
    driver.name = (PFN_cu##name##_v##version)(void *)relaxed_##name;
    DRIVER_FUNCTIONS(LOAD)
#undef LOAD
    // Programs make these two in every capture, and firstnan for every op.
    driver.LaunchKernel = real.LaunchKernel;
    driver.CtxGetCurrent = real.CtxGetCurrent;
    int version = 0;
    if (real.DriverGetVersion) {
        real.DriverGetVersion(&version);
    }
    log_info("the driver is %s, for CUDA %d.%d", driver.path, version / 1000, version % 1000 / 10);
    driver.complete = !driver.shortcoming;
}

const char *driver_status_name(int status) {
    const char *name = NULL;
    bool known = real.GetErrorName && real.GetErrorName(status, &name) == CUDA_SUCCESS;
    return known ? name : "an unknown CUDA error";
}

CUresult driver_enter(CUcontext context) {
    return driver.CtxPushCurrent(context);
}

void driver_leave(void) {
    CUcontext popped;
    driver.CtxPopCurrent(&popped);
}
