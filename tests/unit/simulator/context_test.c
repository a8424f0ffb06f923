// Contexts keep their memory, code and faults to themselves.
#include "tests/unit/simulator/fixture.h"

static void set_up(void) {
    collect_complaints();
    device_start();
}

TestSuite(contexts, .init = set_up);

static CUcontext push_new_context(void) {
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = NULL;
    OK(cuGetProcAddress("cuCtxCreate", (void **)&create, 3020, 0, NULL));
    CUcontext context = NULL;
    OK(create(&context, 0, 0));
    return context;
}

static unsigned long long current_id(void) {
    unsigned long long id = 0;
    OK(cuCtxGetId(NULL, &id));
    return id;
}

Test(contexts, a_call_needs_a_live_one) {
    CUdeviceptr address = 0;
    CUcontext context = push_new_context();
    OK(cuCtxPushCurrent(context));
    OK(cuCtxDestroy(context));
    GIVES(cuMemAlloc(&address, 1), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    OK(cuCtxPopCurrent(NULL));
    OK(cuMemAlloc(&address, 1));
    OK(cuCtxSetCurrent(NULL));
    GIVES(cuMemAlloc(&address, 1), CUDA_ERROR_INVALID_CONTEXT);
}

Test(contexts, functions_streams_and_events_belong_to_one) {
    CUdeviceptr word = device_bytes(4);
    CUstream stream = new_stream(0);
    CUevent event = new_event();
    test_module();
    push_new_context();
    GIVES(launch("store", NULL, word, 1), CUDA_ERROR_INVALID_HANDLE);
    GIVES(launch("store", stream, word, 1), CUDA_ERROR_INVALID_HANDLE);
    GIVES(cuEventRecord(event, NULL), CUDA_ERROR_INVALID_HANDLE);
    CUstream other = new_stream(0);
    OK(cuCtxPopCurrent(NULL));
    GIVES(launch("store", other, word, 1), CUDA_ERROR_INVALID_HANDLE);
    OK(launch("store", stream, word, 1));
}

Test(contexts, a_kernel_cannot_reach_anothers_memory_and_its_fault_stays_in_its_own) {
    CUdeviceptr word = device_bytes(4);
    volatile unsigned *pinned = pinned_word();
    push_new_context();
    OK(launch("store", NULL, (uintptr_t)pinned, 3));
    OK(launch("store", NULL, word, 1));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    cr_assert_eq(*pinned, 3);
    OK(cuCtxPopCurrent(NULL));
    cr_assert_eq(read_word(word), 0);
}

Test(contexts, a_reset_frees_everything_and_gives_a_new_id) {
    unsigned long long before = current_id();
    CUdeviceptr word = device_bytes(4);
    CUstream stream = new_stream(0);
    CUfunction function = kernel("store");
    OK(launch("store", NULL, 0, 1));
    OK(cuDevicePrimaryCtxReset(0));

    unsigned flags = 0;
    int active = 1;
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    cr_assert_not(active);
    GIVES(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    device_start();
    OK(cuCtxSynchronize());
    cr_assert_neq(current_id(), before);
    const char *name = NULL;
    GIVES(cuMemFree(word), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
    GIVES(cuFuncGetName(&name, function), CUDA_ERROR_INVALID_HANDLE);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    OK(cuMemGetInfo(&free_bytes, &total_bytes));
    cr_assert_eq(free_bytes, total_bytes);
}

Test(contexts, the_primary_one_ends_with_its_last_release) {
    device_start();
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuCtxSynchronize());
    OK(cuDevicePrimaryCtxRelease(0));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    GIVES(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
}
