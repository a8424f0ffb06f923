// Programs that end, wait, fork and queue their work in awkward ways. Most make one +Inf.
#include <csignal>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "tests/programs/support.h"

__global__ void divide(float *out, float divisor) {
    *out = 1 / divisor;
}

__global__ void add_to(float *sum, const float *term) {
    *sum += *term;
}

__global__ void stray(int *nowhere) {
    nowhere[size_t{1} << 40] = 1;
}

__global__ void hold(volatile int *released) {
    while (*released == 0) {
    }
    *released = 0;
}

// Not inlined, so that all its launches from one loop are one operator.
__attribute__((noinline)) static void launch(float *out, bool bad, cudaStream_t stream = nullptr) {
    divide<<<1, 1, 0, stream>>>(out, bad ? 0.0F : 2.0F);
    CHECK(cudaGetLastError());
}

static cudaStream_t new_stream() {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static float *one_float() {
    float *out = device_array<float>(1);
    CHECK(cudaDeviceSynchronize());
    return out;
}

static void exit_without_waiting() {
    launch(one_float(), true);
}

static void kill_after_copy() {
    float *out = one_float(), host;
    launch(out, true);
    CHECK(cudaMemcpy(&host, out, sizeof host, cudaMemcpyDeviceToHost));
    raise(SIGKILL);
}

// Into pageable memory, so the copy waits.
static void kill_after_async_copy() {
    cudaStream_t stream = new_stream();
    float *out = one_float(), host;
    launch(out, true, stream);
    CHECK(cudaMemcpyAsync(&host, out, sizeof host, cudaMemcpyDeviceToHost, stream));
    raise(SIGKILL);
}

static void kill_after_event() {
    cudaStream_t stream = new_stream();
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    launch(one_float(), true, stream);
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaEventSynchronize(event));
    raise(SIGKILL);
}

static void kill_after_polling() {
    cudaStream_t stream = new_stream();
    launch(one_float(), true, stream);
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
    raise(SIGKILL);
}

// The wait is on another stream, which the legacy stream orders after the launch.
static void kill_after_implicit_order() {
    cudaStream_t blocking;
    CHECK(cudaStreamCreate(&blocking));
    float *out = one_float(), *sum = one_float();
    launch(out, true);
    add_to<<<1, 1, 0, blocking>>>(sum, out);
    CHECK(cudaStreamSynchronize(blocking));
    raise(SIGKILL);
}

// Two blocking streams wait for the legacy stream, but must not come to wait for each other.
static void independent_streams() {
    cudaStream_t held, other;
    cudaFuncAttributes attributes;
    int *released;
    float *first = one_float(), *second = one_float();
    CHECK(cudaFuncGetAttributes(&attributes, hold));
    CHECK(cudaStreamCreate(&held));
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaMallocHost(&released, sizeof *released));
    *released = 0;
    launch(first, true);
    hold<<<1, 1, 0, held>>>(released);
    launch(second, false, other);
    CHECK(cudaStreamSynchronize(other));
    *static_cast<volatile int *>(released) = 1;
    CHECK(cudaDeviceSynchronize());
}

static void kill_while_clean() {
    launch(one_float(), false);
    CHECK(cudaDeviceSynchronize());
    raise(SIGKILL);
}

static void fault_afterwards() {
    int *integer = device_array<int>(1);
    launch(one_float(), true);
    stray<<<1, 1>>>(integer);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    raise(SIGKILL);
}

static void fault_before_a_check() {
    int *integer = device_array<int>(1);
    float *out = one_float();
    stray<<<1, 1>>>(integer);
    divide<<<1, 1>>>(out, 1);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

static void reset_between() {
    launch(one_float(), false);
    CHECK(cudaDeviceReset());
    launch(one_float(), true);
    CHECK(cudaDeviceReset());
}

static void destroyed_stream() {
    cudaStream_t stream = new_stream();
    launch(one_float(), true, stream);
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaDeviceSynchronize());
}

static void fork_a_child() {
    float *out = one_float();
    launch(out, false);
    pid_t child = fork();
    if (child == 0) {
        _exit(cudaMalloc(&out, 4) == cudaSuccess);
    }
    int status;
    CHECK(waitpid(child, &status, 0) != child || status != 0);
    launch(out, false);
}

static int count_from_environment() {
    const char *count = getenv("LAUNCHES");
    return count ? static_cast<int>(strtol(count, nullptr, 10)) : 0;
}

// No wait until the end. Only the third call from the last is bad.
static void far_ahead() {
    float *out = one_float(), *sum = one_float();
    for (int left = count_from_environment(); left > 0; left--) {
        launch(out, left == 3);
        add_to<<<1, 1>>>(sum, out);
    }
    CHECK(cudaDeviceSynchronize());
}

static void many_streams() {
    std::vector<float *> outputs(100);
    for (float *&out : outputs) {
        out = one_float();
    }
    for (float *out : outputs) {
        launch(out, out == outputs[76], new_stream());
    }
}

// Half of the threads share the legacy stream, and half use their own.
static void many_threads() {
    std::vector<std::thread> threads;
    threads.reserve(8);
    for (int number = 0; number < 8; number++) {
        threads.emplace_back([number, out = one_float()] {
            for (int call = 0; call < 50; call++) {
                launch(out, number == 5 && call == 20, number % 2 ? cudaStreamPerThread : nullptr);
            }
        });
    }
    for (std::thread &thread : threads) {
        thread.join();
    }
}

static void refused_launch() {
    float *out = device_array<float>(4, 0xff);
    divide<<<1, 4096>>>(out, 0);
    CHECK(cudaGetLastError() == cudaSuccess);
    launch(out, false);
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(exit_without_waiting),
                                         SCENARIO(kill_after_copy),
                                         SCENARIO(kill_after_async_copy),
                                         SCENARIO(independent_streams),
                                         SCENARIO(kill_after_event),
                                         SCENARIO(kill_after_polling),
                                         SCENARIO(kill_after_implicit_order),
                                         SCENARIO(kill_while_clean),
                                         SCENARIO(fault_afterwards),
                                         SCENARIO(fault_before_a_check),
                                         SCENARIO(reset_between),
                                         SCENARIO(destroyed_stream),
                                         SCENARIO(fork_a_child),
                                         SCENARIO(far_ahead),
                                         SCENARIO(many_streams),
                                         SCENARIO(many_threads),
                                         SCENARIO(refused_launch)};
    return RUN_SCENARIO(scenarios, argc, argv);
}
