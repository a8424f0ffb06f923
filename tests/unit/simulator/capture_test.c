// Stream capture: what it records, and which calls spoil it.
#include "tests/unit/simulator/fixture.h"

#include <pthread.h>

static CUstream stream;
static CUdeviceptr word;
static CUcontext context;

static void set_up(void) {
    collect_complaints();
    device_start();
    test_module();
    OK(cuCtxGetCurrent(&context));
    stream = new_stream(0);
    word = device_bytes(4);
}

TestSuite(capture, .init = set_up);

static void begin(void) {
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

static CUresult end(void) {
    CUgraph graph = NULL;
    CUresult result = cuStreamEndCapture(stream, &graph);
    cr_assert_eq(graph != NULL, result == CUDA_SUCCESS);
    return result;
}

static void order_after(CUstream waiter, CUstream awaited) {
    CUevent event = new_event();
    OK(cuEventRecord(event, awaited));
    OK(cuStreamWaitEvent(waiter, event, 0));
}

Test(capture, a_graph_replays_its_branches_in_either_order) {
    CUstream branch = new_stream(CU_STREAM_NON_BLOCKING);
    begin();
    OK(cuMemsetD32Async(word, 1, 1, stream));
    order_after(branch, stream);
    OK(launch("append", stream, word, 2));
    OK(launch("append", branch, word, 3));
    order_after(stream, branch);
    OK(launch("append", stream, word, 4));
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphDestroy(graph));
    cr_assert_eq(read_word(word), 0);

    int swapped = 0;
    for (int replay = 0; replay < 32; replay++) {
        OK(cuGraphLaunch(executable, stream));
        cr_assert(read_word(word) == 1234 || read_word(word) == 1324);
        swapped += read_word(word) == 1324;
    }
    cr_assert(0 < swapped && swapped < 32);
    OK(cuModuleUnload(test_module()));
    GIVES(cuGraphLaunch(executable, stream), CUDA_ERROR_INVALID_HANDLE);
}

Test(capture, launches_of_one_graph_follow_each_other_across_streams) {
    begin();
    OK(launch("count", stream, word, 0));
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    OK(cuStreamEndCapture(stream, &graph));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphLaunch(executable, new_stream(CU_STREAM_NON_BLOCKING)));
    OK(cuGraphLaunch(executable, stream));
    cr_assert_eq(read_word(word), 2);
}

#define SPOILS(call, error)                                                                        \
    do {                                                                                           \
        begin();                                                                                   \
        GIVES(call, error);                                                                        \
        GIVES(launch("store", stream, word, 1), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);            \
        GIVES(end(), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);                                       \
    } while (0)

static CUresult query_a_captured_event(void) {
    CUevent event = new_event();
    OK(cuEventRecord(event, stream));
    return cuEventQuery(event);
}

Test(capture, forbidden_calls_fail_and_invalidate_it) {
    CUdeviceptr address = 0;
    void *pointer = NULL;
    CUmodule module = NULL;
    CUevent earlier = new_event();
    OK(cuEventRecord(earlier, NULL));
    SPOILS(cuMemAlloc(&address, 1), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(cuMemFree(word), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(cuMemHostAlloc(&pointer, 1, 0), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(cuModuleLoad(&module, built("kernels.ptx")), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(cuStreamSynchronize(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(cuStreamQuery(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(cuCtxSynchronize(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(cuEventQuery(earlier), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(query_a_captured_event(), CUDA_ERROR_CAPTURED_EVENT);
    SPOILS(cuStreamWaitEvent(stream, earlier, 0), CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    SPOILS(launch("store", NULL, word, 1), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    assert_contains(complaints(), "cuMemAlloc_v2 invalidated a stream capture");
    cr_assert_eq(read_word(word), 0);
}

Test(capture, a_relaxed_thread_may_allocate_but_still_not_wait) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    OK(cuThreadExchangeStreamCaptureMode(&mode));
    cr_assert_eq(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
    begin();
    device_bytes(1);
    OK(end());
    SPOILS(cuCtxSynchronize(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    SPOILS(query_a_captured_event(), CUDA_ERROR_CAPTURED_EVENT);
}

static void *allocate(void *unused) {
    (void)unused;
    CUdeviceptr address = 0;
    cuCtxSetCurrent(context);
    return (void *)cuMemAlloc(&address, 1);
}

static void *end_capture(void *graph) {
    return (void *)cuStreamEndCapture(stream, graph);
}

static uintptr_t on_another_thread(void *(*function)(void *)) {
    pthread_t thread;
    CUgraph graph = NULL;
    void *result = NULL;
    OK(pthread_create(&thread, NULL, function, &graph));
    OK(pthread_join(thread, &result));
    return (uintptr_t)result;
}

Test(capture, only_a_global_one_restricts_other_threads) {
    SPOILS(on_another_thread(allocate), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    OK(on_another_thread(allocate));
    GIVES(on_another_thread(end_capture), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
}

Test(capture, asking_the_legacy_stream_fails_and_does_no_harm) {
    CUstreamCaptureStatus status;
    begin();
    GIVES(cuStreamIsCapturing(NULL, &status), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    OK(cuStreamIsCapturing(stream, &status));
    cr_assert_eq(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
    OK(end());
}

Test(capture, a_branch_must_be_joined) {
    CUstream branch = new_stream(0);
    begin();
    order_after(branch, stream);
    OK(launch("store", branch, word, 1));
    GIVES(end(), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    OK(cuStreamSynchronize(branch));
}
