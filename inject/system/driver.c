#include "inject/system/driver.h"

#include <stddef.h>

#include "inject/system/loader.h"

Driver driver;

static void *find(const char *symbol) {
    void *function = loader_find_in_loaded(DRIVER_SONAME, symbol);
    driver.complete &= function != NULL;
    return function;
}

bool driver_load(void) {
    if (!loader_find_in_loaded(DRIVER_SONAME, "cuInit")) {
        return false;
    }
    driver.complete = true;
#define LOAD(name, suffix, version)                                                                \
    driver.name = (PFN_cu##name##_v##version)find("cu" #name #suffix);
    DRIVER_FUNCTIONS(LOAD)
#undef LOAD
    return true;
}

const char *driver_status_name(int status) {
    const char *name = NULL;
    bool known = driver.GetErrorName && driver.GetErrorName(status, &name) == CUDA_SUCCESS;
    return known ? name : "an unknown CUDA error";
}

CUresult driver_enter(CUcontext context, CUstreamCaptureMode *saved) {
    CUresult status = driver.CtxPushCurrent(context);
    if (status == CUDA_SUCCESS) {
        *saved = CU_STREAM_CAPTURE_MODE_RELAXED;
        driver.ThreadExchangeStreamCaptureMode(saved);
    }
    return status;
}

void driver_leave(CUstreamCaptureMode saved) {
    CUcontext popped;
    driver.ThreadExchangeStreamCaptureMode(&saved);
    driver.CtxPopCurrent(&popped);
}
