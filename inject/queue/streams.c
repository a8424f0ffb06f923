#include "inject/queue/streams.h"

#include "inject/system/driver.h"

// Unlike a pthread_t, it is never given to a later thread.
static uint64_t thread_number(void) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t number;
    if (number == 0) {
        number = ++threads;
    }
    return number;
}

static Stream ask_driver(const Driver *relaxed, CUstream handle) {
    Stream stream = {.handle = handle, .unusable = "the driver did not identify its stream"};
    CUstreamCaptureStatus capture;
    if (relaxed->StreamIsCapturing(handle, &capture) != CUDA_SUCCESS) {
        return stream;
    }
    stream.capturing = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    CUcontext context;
    if (stream.capturing || relaxed->StreamGetCtx(handle, &context) != CUDA_SUCCESS ||
        relaxed->StreamGetId(handle, &stream.key.id) != CUDA_SUCCESS) {
        return stream;
    }
    unsigned flags = 0;
    relaxed->StreamGetFlags(handle, &flags);
    stream.is_blocking = !(flags & CU_STREAM_NON_BLOCKING);
    stream.key.thread = handle == CU_STREAM_PER_THREAD ? thread_number() : 0;
    stream.context = contexts_get(context);
    if (stream.context) {
        stream.unusable = stream.context->failure;
    }
    return stream;
}

Stream stream_identify(CUstream handle) {
    if (!driver.complete) {
        const char *reason = driver.shortcoming ? driver.shortcoming : "no driver was loaded";
        return (Stream){.handle = handle, .unusable = reason};
    }
    Stream stream = ask_driver(driver_relax(), handle);
    driver_unrelax();
    return stream;
}
