// What may be called while a stream is captured in the global mode.
#include "tests/hardware/assumptions/assumptions.h"

#include <stdio.h>

// The stream is a blocking one, which makes the legacy stream unusable.
void capture_status(void) {
    CUstream stream = new_stream(CU_STREAM_DEFAULT);
    NEED(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult status = cuStreamIsCapturing(stream, &state);
    expect(!status && state == CU_STREAM_CAPTURE_STATUS_ACTIVE,
           "cuStreamIsCapturing gives %s and state %d", status_name(status), (int)state);
    status = cuStreamIsCapturing(CU_STREAM_LEGACY, &state);
    expect(status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "for the legacy stream it gives %s",
           status_name(status));
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    status = cuThreadExchangeStreamCaptureMode(&mode);
    expect(!status && mode == CU_STREAM_CAPTURE_MODE_GLOBAL,
           "cuThreadExchangeStreamCaptureMode gives %s and mode %d", status_name(status),
           (int)mode);
    NEED(cuThreadExchangeStreamCaptureMode(&mode));
    CUgraph graph;
    status = cuStreamEndCapture(stream, &graph);
    expect(!status, "cuStreamEndCapture then gives %s", status_name(status));
}

typedef struct {
    CUstream captured, other;
    CUcontext context;
    CUdevice device;
    CUmodule module;
    CUfunction function;
    CUkernel kernel; // not used before, so a call may have to load it
    CUevent event;
    CUdeviceptr memory;
    void *page;
} Objects;

// Where the calls leave their answers.
static struct {
    unsigned long long id;
    cuuint64_t capture_id;
    unsigned flags;
    int number;
    size_t size, other_size;
    char text[256];
    const char *name;
    CUcontext context;
    CUdevice device;
    CUdeviceptr address;
    CUfunction function;
    CUgraph graph;
    CUmodule module;
    CUmoduleLoadingMode mode;
    CUstreamCaptureStatus state;
} out;

// The queries of inject/system/driver.h, and the calls by which firstnan loads and allocates.
#define CALLS(X)                                                                                   \
    X(cuStreamGetId(the->other, &out.id))                                                          \
    X(cuStreamGetId(CU_STREAM_PER_THREAD, &out.id))                                                \
    X(cuStreamGetId(CU_STREAM_LEGACY, &out.id))                                                    \
    X(cuStreamGetCtx(the->other, &out.context))                                                    \
    X(cuStreamGetCtx(CU_STREAM_PER_THREAD, &out.context))                                          \
    X(cuStreamGetFlags(the->other, &out.flags))                                                    \
    X(cuStreamGetFlags(CU_STREAM_PER_THREAD, &out.flags))                                          \
    X(cuStreamIsCapturing(CU_STREAM_PER_THREAD, &out.state))                                       \
    X(cuStreamGetCaptureInfo_v3(the->captured, &out.state, &out.capture_id, &out.graph, NULL,      \
                                NULL, NULL))                                                       \
    X(cuStreamQuery(the->other))                                                                   \
    X(cuStreamSynchronize(the->other))                                                             \
    X(cuEventQuery(the->event))                                                                    \
    X(cuCtxGetCurrent(&out.context))                                                               \
    X(cuCtxGetDevice(&out.device))                                                                 \
    X(cuCtxGetId(the->context, &out.id))                                                           \
    X(cuDriverGetVersion(&out.number))                                                             \
    X(cuDeviceGetName(out.text, sizeof out.text, the->device))                                     \
    X(cuDeviceGetAttribute(&out.number, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, the->device))    \
    X(cuDevicePrimaryCtxGetState(the->device, &out.flags, &out.number))                            \
    X(cuFuncGetName(&out.name, the->function))                                                     \
    X(cuFuncGetParamInfo(the->function, 0, &out.size, &out.other_size))                            \
    X(cuFuncGetAttribute(&out.number, CU_FUNC_ATTRIBUTE_PTX_VERSION, the->function))               \
    X(cuFuncGetModule(&out.module, the->function))                                                 \
    X(cuFuncSetAttribute(the->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1024))    \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor(&out.number, the->function, 32, 0))              \
    X(cuKernelGetName(&out.name, the->kernel))                                                     \
    X(cuKernelGetParamInfo(the->kernel, 0, &out.size, &out.other_size))                            \
    X(cuKernelGetFunction(&out.function, the->kernel))                                             \
    X(cuModuleGetLoadingMode(&out.mode))                                                           \
    X(cuModuleGetGlobal(&out.address, NULL, the->module, "plain_variable"))                        \
    X(cuModuleGetFunction(&out.function, the->module, "wait_for"))                                 \
    X(cuModuleLoadData(&out.module, assumptions_fatbin))                                           \
    X(cuMemGetInfo(&out.size, &out.other_size))                                                    \
    X(cuMemGetAddressRange(&out.address, &out.size, the->memory))                                  \
    X(cuMemHostGetDevicePointer(&out.address, the->page, 0))                                       \
    X(cuMemAlloc(&out.address, 256))

static Objects make_objects(void) {
    Objects objects = {.captured = new_stream(CU_STREAM_NON_BLOCKING),
                       .other = new_stream(CU_STREAM_NON_BLOCKING),
                       .context = current_context(),
                       .device = first_device(),
                       .module = new_module(),
                       .memory = new_results(),
                       .page = (void *)new_host_page(&out.address)};
    NEED(cuModuleGetFunction(&objects.function, objects.module, "store"));
    NEED(cuEventCreate(&objects.event, CU_EVENT_DISABLE_TIMING));
    NEED(cuEventRecord(objects.event, objects.other));
    NEED(cuCtxSynchronize());
    return objects;
}

static void begin(Objects *the, CUstreamCaptureMode mode) {
    the->kernel = library_kernel(new_library(), "store");
    NEED(cuStreamBeginCapture(the->captured, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(the->function, 1, 0, the->captured, the->memory, 1);
    NEED(cuThreadExchangeStreamCaptureMode(&mode));
}

static void finish(const Objects *the, CUstreamCaptureMode mode, const char *call,
                   CUresult status) {
    NEED(cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_GLOBAL}));
    CUgraph graph;
    CUresult end = cuStreamEndCapture(the->captured, &graph);
    char line[512];
    snprintf(line, sizeof line, "%s gives %s, and the capture %s", call, status_name(status),
             status_name(end));
    if (mode == CU_STREAM_CAPTURE_MODE_RELAXED) {
        expect(!status && !end, "%s", line);
    } else {
        note("%s", line);
    }
}

// Each call has a capture of its own, since it may invalidate it.
static void call_each_during_capture(CUstreamCaptureMode mode) {
    Objects objects = make_objects(), *the = &objects;
#define TRY_CALL(call)                                                                             \
    begin(the, mode);                                                                              \
    finish(the, mode, #call, call);
    CALLS(TRY_CALL)
}

void relaxed_calls(void) {
    call_each_during_capture(CU_STREAM_CAPTURE_MODE_RELAXED);
}

void unrelaxed_calls(void) {
    call_each_during_capture(CU_STREAM_CAPTURE_MODE_GLOBAL);
}
