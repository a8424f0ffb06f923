// Contexts, streams, host memory and faults.
#include "tests/hardware/assumptions/assumptions.h"

enum {
    PATIENCE_MILLISECONDS = 3000
};

static unsigned long long context_id(void) {
    unsigned long long id;
    NEED(cuCtxGetId(current_context(), &id));
    return id;
}

static unsigned long long stream_id(const char *name, CUstream stream) {
    unsigned long long id = 0;
    CUcontext context = NULL;
    unsigned flags = 0;
    CUresult status = cuStreamGetId(stream, &id);
    expect(!status, "%s: cuStreamGetId gives %s and %llu", name, status_name(status), id);
    status = cuStreamGetCtx(stream, &context);
    expect(!status && context == current_context(), "%s: cuStreamGetCtx gives %s and %s context",
           name, status_name(status), context == current_context() ? "the current" : "another");
    status = cuStreamGetFlags(stream, &flags);
    expect(!status && !(flags & CU_STREAM_NON_BLOCKING), "%s: cuStreamGetFlags gives %s and %u",
           name, status_name(status), flags);
    return id;
}

// A handle may be used again after a destruction or a reset, but an ID may not.
void unique_ids(void) {
    unsigned long long ids[4];
    ids[0] = stream_id("the legacy stream", CU_STREAM_LEGACY);
    ids[1] = stream_id("the per-thread stream", CU_STREAM_PER_THREAD);
    CUstream stream = new_stream(CU_STREAM_DEFAULT);
    ids[2] = stream_id("a new stream", stream);
    NEED(cuStreamDestroy(stream));
    ids[3] = stream_id("its successor", new_stream(CU_STREAM_DEFAULT));
    int equal = 0;
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        for (size_t j = 0; j < i; j++) {
            equal += ids[i] == ids[j];
        }
    }
    expect(equal == 0, "%d pairs of these IDs are equal", equal);

    unsigned long long before = context_id();
    CUcontext context;
    NEED(cuDevicePrimaryCtxReset(first_device()));
    NEED(cuDevicePrimaryCtxRetain(&context, first_device()));
    NEED(cuCtxSetCurrent(context));
    unsigned long long after = context_id();
    expect(before != after, "the primary context's ID is %llu, and %llu after a reset", before,
           after);
}

void host_memory(void) {
    CUdeviceptr on_device;
    volatile int *page = new_host_page(&on_device);
    launch(module_function("store"), 1, 0, new_stream(CU_STREAM_NON_BLOCKING), on_device, 42);
    for (int waited = 0; *page != 42 && waited < PATIENCE_MILLISECONDS; waited++) {
        sleep_milliseconds(1);
    }
    expect(*page == 42, "a kernel stores 42, and with no further call the host reads %d", *page);
}

void sticky_error(void) {
    CUstream busy = new_stream(CU_STREAM_NON_BLOCKING), idle = new_stream(CU_STREAM_NON_BLOCKING);
    CUfunction store = module_function("store");
    CUdeviceptr on_device;
    volatile int *page = new_host_page(&on_device);
    launch(store, 1, 0, busy, on_device, 42);
    launch(store, 1, 0, busy, 0, 1);
    CUresult status;
    for (int waited = 0; !(status = cuStreamQuery(idle)) && waited < PATIENCE_MILLISECONDS;
         waited++) {
        sleep_milliseconds(1);
    }
    expect(status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY,
           "after a store to address 0, cuStreamQuery of an idle stream gives %s",
           status_name(status));
    note("cuStreamSynchronize of the stream that faulted gives %s",
         status_name(cuStreamSynchronize(busy)));
    expect(*page == 42, "the kernel before stored 42 in host memory, which now holds %d", *page);
}
