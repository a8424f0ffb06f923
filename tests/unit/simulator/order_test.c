// Streams run late and in any order that is legal, and in no other.
#include "tests/unit/simulator/fixture.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>

static volatile unsigned *number;

static void set_up(void) {
    device_start();
    test_module();
    number = pinned_word();
}

static void append(CUstream stream, unsigned digit) {
    OK(launch("append", stream, (uintptr_t)number, digit));
}

TestSuite(order, .init = set_up, .timeout = 60);

Test(order, a_wait_runs_no_more_than_it_must) {
    CUstream first = new_stream(0);
    CUstream second = new_stream(0);
    CUevent event = new_event();
    append(first, 1);
    OK(cuEventRecord(event, first));
    append(first, 3);
    append(new_stream(0), 4);
    OK(cuStreamWaitEvent(second, event, 0));
    append(second, 2);
    GIVES(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    cr_assert_eq(*number, 0);
    OK(cuStreamSynchronize(second));
    cr_assert_eq(*number, 12);
    GIVES(cuStreamQuery(first), CUDA_ERROR_NOT_READY);
    OK(cuStreamSynchronize(first));
    cr_assert_eq(*number, 123);
    OK(cuCtxSynchronize());
    cr_assert_eq(*number, 1234);
}

Test(order, the_legacy_stream_takes_turns_with_blocking_streams_only) {
    CUstream last = new_stream(0);
    append(new_stream(CU_STREAM_NON_BLOCKING), 9);
    append(CU_STREAM_PER_THREAD, 1);
    append(NULL, 2);
    append(last, 3);
    OK(cuStreamSynchronize(last));
    cr_assert_eq(*number, 123);
}

Test(order, a_destroyed_stream_and_event_still_order_their_work) {
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUevent event = new_event();
    append(stream, 1);
    OK(cuEventRecord(event, stream));
    OK(cuStreamWaitEvent(NULL, event, 0));
    OK(cuEventDestroy(event));
    OK(cuStreamDestroy(stream));
    append(NULL, 2);
    OK(cuStreamSynchronize(NULL));
    cr_assert_eq(*number, 12);
}

Test(order, the_host_can_run_far_ahead_but_not_without_limit) {
    CUdeviceptr counter = (uintptr_t)number;
    for (int i = 1; i <= 70000; i++) {
        OK(launch("count", NULL, counter, 0));
        cr_assert(i > 60000 || *number == 0);
    }
    cr_assert_gt(*number, 0);
    cr_assert_eq(read_word(counter), 70000);
}

enum {
    STREAMS = 4,
    STEPS = 40
};

static int ticks;

static void stamp(void *when) {
    *(int *)when = ++ticks;
}

Test(order, random_dependencies_are_kept) {
    CUstream streams[STREAMS];
    CUevent events[STEPS];
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = new_stream(CU_STREAM_NON_BLOCKING);
    }
    for (int round = 0; round < 50; round++) {
        int ran_at[STEPS] = {0};
        int stream_of[STEPS];
        int waits_for[STEPS] = {0};
        for (int i = 0; i < STEPS; i++) {
            stream_of[i] = random_below(STREAMS);
            if (i) {
                waits_for[i] = random_below(i);
                OK(cuStreamWaitEvent(streams[stream_of[i]], events[waits_for[i]], 0));
            }
            OK(cuLaunchHostFunc(streams[stream_of[i]], stamp, &ran_at[i]));
            events[i] = new_event();
            OK(cuEventRecord(events[i], streams[stream_of[i]]));
        }
        int awaited = random_below(STEPS);
        OK(cuEventSynchronize(events[awaited]));
        cr_assert_eq(ran_at[awaited], ticks, "something ran after what was waited for");
        OK(cuCtxSynchronize());
        for (int i = 0; i < STEPS; i++) {
            for (int earlier = 0; earlier < i; earlier++) {
                bool ordered = stream_of[earlier] == stream_of[i] || earlier == waits_for[i];
                cr_assert(!ordered || ran_at[earlier] < ran_at[i]);
            }
        }
    }
}

static CUresult call_back_result;

static void call_the_driver(void *unused) {
    (void)unused;
    call_back_result = cuCtxSynchronize();
}

static void note_status(CUstream stream, CUresult status, void *where) {
    (void)stream;
    *(CUresult *)where = status;
}

Test(order, a_host_function_may_not_call_the_driver) {
    collect_complaints();
    OK(cuLaunchHostFunc(NULL, call_the_driver, NULL));
    OK(cuCtxSynchronize());
    GIVES(call_back_result, CUDA_ERROR_NOT_PERMITTED);
}

Test(order, after_a_fault_only_callbacks_run) {
    collect_complaints();
    int ran_at = 0;
    CUresult status = CUDA_SUCCESS;
    OK(launch("store", NULL, 0, 0));
    append(NULL, 1);
    OK(cuLaunchHostFunc(NULL, stamp, &ran_at));
    OK(cuStreamAddCallback(NULL, note_status, &status, 0));
    GIVES(cuStreamSynchronize(NULL), CUDA_ERROR_ILLEGAL_ADDRESS);
    GIVES(status, CUDA_ERROR_ILLEGAL_ADDRESS);
    cr_assert(*number == 0 && ran_at == 0);
}

static unsigned *race_result;

static void race_two_streams(void) {
    set_up();
    for (unsigned stream = 0; stream < 2; stream++) {
        CUstream handle = new_stream(0);
        append(handle, 2 * stream + 1);
        append(handle, 2 * stream + 2);
    }
    OK(cuCtxSynchronize());
    *race_result = *number;
}

static unsigned race_with_seed(int seed) {
    setenv("FIRSTNAN_SIM_SEED", text_format("%d", seed), true);
    cr_assert_eq(in_child(race_two_streams), 0);
    return *race_result;
}

Test(seeds, give_every_legal_order_and_repeat) {
    static const unsigned legal[] = {1234, 1324, 1342, 3124, 3142, 3412};
    race_result =
        mmap(NULL, sizeof *race_result, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    unsigned seen = 0;
    for (int seed = 0; seen != (1U << COUNT_OF(legal)) - 1; seed++) {
        cr_assert_lt(seed, 300, "some order never came up");
        unsigned order = race_with_seed(seed);
        size_t index = 0;
        while (index < COUNT_OF(legal) && legal[index] != order) {
            index++;
        }
        cr_assert_lt(index, COUNT_OF(legal), "%u is not a legal order", order);
        cr_assert_eq(race_with_seed(seed), order);
        seen |= 1U << index;
    }
}

static void set_up_with_device_thread(void) {
    setenv("FIRSTNAN_SIM_QUIET_MS", "1", true);
    set_up();
}

TestSuite(unasked, .init = set_up_with_device_thread, .timeout = 60);

Test(unasked, a_host_that_only_polls_sees_progress) {
    append(NULL, 1);
    while (*number != 1) {
        sched_yield();
    }
    append(NULL, 2);
    while (cuStreamQuery(NULL) == CUDA_ERROR_NOT_READY) {
        sched_yield();
    }
    cr_assert_eq(*number, 12);
}

Test(unasked, a_busy_host_starves_no_stream) {
    CUstream busy = new_stream(0);
    CUdeviceptr counter = device_bytes(4);
    append(new_stream(0), 1);
    while (*number != 1) {
        OK(launch("count", busy, counter, 0));
        OK(cuStreamSynchronize(busy));
    }
}

static void block_while_one(void *state) {
    atomic_store((atomic_int *)state, 1);
    while (atomic_load((atomic_int *)state) == 1) {
        sched_yield();
    }
}

Test(unasked, a_blocked_host_function_holds_up_only_its_own_stream) {
    static atomic_int state;
    CUstream blocked = new_stream(0);
    CUstream other = new_stream(0);
    OK(cuLaunchHostFunc(blocked, block_while_one, &state));
    append(blocked, 2);
    while (!state) {
        sched_yield();
    }
    append(other, 1);
    OK(cuStreamSynchronize(other));
    state = 2;
    OK(cuCtxSynchronize());
    cr_assert_eq(*number, 12);
}

enum {
    THREADS = 8,
    ROUNDS = 200
};

static CUcontext shared_context;

// Gives how many calls failed.
static void *allocate_launch_and_free(void *function) {
    uintptr_t failures = cuCtxSetCurrent(shared_context) != CUDA_SUCCESS;
    for (int round = 0; round < ROUNDS; round++) {
        CUdeviceptr counters[] = {0, (uintptr_t)number};
        failures += cuMemAlloc(&counters[0], 4) != CUDA_SUCCESS;
        for (size_t i = 0; i < COUNT_OF(counters); i++) {
            failures += cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, CU_STREAM_PER_THREAD,
                                       (void *[]){&counters[i]}, NULL) != CUDA_SUCCESS;
        }
        failures += cuMemFree(counters[0]) != CUDA_SUCCESS;
    }
    return (void *)failures;
}

Test(unasked, many_threads_lose_no_launch) {
    OK(cuCtxGetCurrent(&shared_context));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        OK(pthread_create(&threads[i], NULL, allocate_launch_and_free, kernel("count")));
    }
    for (int i = 0; i < THREADS; i++) {
        void *failures = NULL;
        OK(pthread_join(threads[i], &failures));
        cr_assert_null(failures);
    }
    cr_assert_eq(*number, THREADS * ROUNDS);
}
