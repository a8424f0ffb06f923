// What the programs that test graphs and concurrency share.
#ifndef FIRSTNAN_TESTS_PROGRAMS_STREAMS_CUH
#define FIRSTNAN_TESTS_PROGRAMS_STREAMS_CUH

#include <cmath>

#include "tests/programs/support.h"

// It is in place when this returns, for any stream.
inline float *number(float value) {
    float *device = device_array<float>(1);
    CHECK(cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice));
    CHECK(cudaStreamSynchronize(nullptr));
    return device;
}

inline float fetch(const float *device) {
    float host;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&host, device, sizeof host, cudaMemcpyDefault));
    return host;
}

inline void show(const float *device) {
    float value = fetch(device);
    printf("%g\n", std::isnan(value) ? NAN : value); // whose sign depends on the machine
}

// A number from the environment, or 0.
inline int setting(const char *name) {
    const char *text = getenv(name);
    return text ? static_cast<int>(strtol(text, nullptr, 10)) : 0;
}

inline cudaStream_t new_stream() {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

inline void order_after(cudaStream_t waiter, cudaStream_t awaited) {
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaEventRecord(event, awaited));
    CHECK(cudaStreamWaitEvent(waiter, event));
    CHECK(cudaEventDestroy(event));
}

#endif
