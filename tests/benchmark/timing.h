// How the benchmark's programs time work on the device. They print the lines that table.awk reads.
#ifndef FIRSTNAN_TESTS_BENCHMARK_TIMING_H
#define FIRSTNAN_TESTS_BENCHMARK_TIMING_H

#include <cuda_runtime_api.h>

#include "inject/system/clock.h"
#include "tests/programs/support.h"

enum {
    SAMPLES = 5,
    FINITE_BYTE = 0x3c // repeated, it is a normal number in every format
};

typedef void Work(void *data);

// Returns the time of one repeat.
static inline double microseconds_for(Work *work, void *data, long repeats) {
    CHECK(cudaDeviceSynchronize());
    double start = clock_seconds(CLOCK_MONOTONIC);
    for (long i = 0; i < repeats; i++) {
        work(data);
    }
    CHECK(cudaDeviceSynchronize());
    return (clock_seconds(CLOCK_MONOTONIC) - start) / (double)repeats * 1e6;
}

// Prints SAMPLES samples, after one more that warms up.
static inline void time_work(Work *work, void *data, long repeats) {
    microseconds_for(work, data, repeats);
    for (int sample = 0; sample < SAMPLES; sample++) {
        printf("time %f\n", microseconds_for(work, data, repeats));
    }
}

typedef struct {
    float (*step)(void *data);
    void *data;
    float loss;
} TimedSteps;

static inline void take_step(void *data) {
    TimedSteps *steps = (TimedSteps *)data;
    steps->loss = steps->step(steps->data);
}

// `step` returns its loss. Start-up ends with the first step, and one more sample warms up. All
// steps come from one call site, since firstnan would take those from another for new operators.
static inline void time_training(float (*step)(void *data), void *data, long repeats) {
    TimedSteps steps = {step, data, 0};
    for (int sample = -2; sample < SAMPLES; sample++) {
        double microseconds = microseconds_for(take_step, &steps, sample == -2 ? 1 : repeats);
        if (sample == -2) {
            printf("ready %f\nfirst_loss %.9g\n", clock_seconds(CLOCK_REALTIME), steps.loss);
        } else if (sample >= 0) {
            printf("time %f\n", microseconds);
        }
    }
    printf("loss %.9g\n", steps.loss);
}

static inline void *filled_buffer(size_t bytes) {
    void *buffer;
    CHECK(cudaMalloc(&buffer, bytes));
    CHECK(cudaMemset(buffer, FINITE_BYTE, bytes));
    return buffer;
}

static inline long positive_argument(int argc, char **argv, int index) {
    long value = index < argc ? strtol(argv[index], NULL, 10) : 0;
    if (value <= 0) {
        fprintf(stderr, "%s is for tests/benchmark/run to call\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    return value;
}

#endif
