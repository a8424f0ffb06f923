// What the test programs share: a failed CUDA call ends them, and one program holds many
// scenarios, chosen by its first argument, because each compilation by nvcc is slow.
#ifndef FIRSTNAN_TESTS_PROGRAMS_SUPPORT_H
#define FIRSTNAN_TESTS_PROGRAMS_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// For the runtime, the driver and the libraries alike, since success is 0 in all of them.
#define CHECK(call) check_status((int)(call), #call, __FILE__, __LINE__)

static inline void check_status(int status, const char *call, const char *file, int line) {
    if (status != 0) {
        fprintf(stderr, "%s:%d: %s returned %d\n", file, line, call, status);
        exit(EXIT_FAILURE);
    }
}

typedef struct {
    const char *name;
    void (*run)(void);
} Scenario;

// clang-format off
#define SCENARIO(function) {#function, function}
// clang-format on
#define RUN_SCENARIO(scenarios, argc, argv)                                                        \
    run_scenario(scenarios, sizeof(scenarios) / sizeof(Scenario), (argc) > 1 ? (argv)[1] : "")

static inline int run_scenario(const Scenario *scenarios, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(scenarios[i].name, name) == 0) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "no scenario is named '%s'\n", name);
    return EXIT_FAILURE;
}

#ifdef __CUDACC__
// Every byte is `fill`. With 0xff that is a NaN in every float format, and -1 as an integer.
template <typename T>
static T *device_array(size_t count, int fill = 0) {
    T *array;
    size_t bytes = count * sizeof(T); // NOLINT(bugprone-sizeof-expression): T may be a pointer
    CHECK(cudaMalloc(&array, bytes));
    CHECK(cudaMemset(array, fill, bytes));
    return array;
}
#endif

#endif
