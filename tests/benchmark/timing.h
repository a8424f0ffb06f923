// How the benchmark's programs time work on the device.
#ifndef FIRSTNAN_TESTS_BENCHMARK_TIMING_H
#define FIRSTNAN_TESTS_BENCHMARK_TIMING_H

#include <cuda_runtime_api.h>

#include "inject/system/clock.h"
#include "tests/programs/support.h"

enum {
    ROUNDS = 5,
    FINITE_BYTE = 0x3c // repeated, it is a normal number in every format
};

typedef void Work(void *data);

static inline double seconds_for(Work *work, void *data, long repeats) {
    CHECK(cudaDeviceSynchronize());
    double start = clock_seconds(CLOCK_MONOTONIC);
    for (long i = 0; i < repeats; i++) {
        work(data);
    }
    CHECK(cudaDeviceSynchronize());
    return clock_seconds(CLOCK_MONOTONIC) - start;
}

static inline int compare_seconds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *seconds, size_t count) {
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    return seconds[count / 2];
}

// For one repeat: the median of ROUNDS rounds, after one more that warms up.
static inline double median_microseconds(Work *work, void *data, long repeats) {
    double seconds[ROUNDS];
    seconds_for(work, data, repeats);
    for (int round = 0; round < ROUNDS; round++) {
        seconds[round] = seconds_for(work, data, repeats);
    }
    return median(seconds, ROUNDS) / (double)repeats * 1e6;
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
