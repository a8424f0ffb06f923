// Just enough of CUDA for launches.cu to run, built as libcuda.so.1. At each expected op it records
// the raw stack, as the preloaded library does, and prints the function and line that it expects.
//
// The calls' arguments are never read, so they are not declared.
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/json/write.h"

enum {
    MAX_FRAMES = 64,
    CUDA_ERROR_NOT_SUPPORTED = 801
};

static Report report;
static const char *expected_name;
static const char *expected_function;
static int expected_line;

void expect_op(const char *name, const char *function, int line) {
    expected_name = name;
    expected_function = function;
    expected_line = line;
}

static Frame raw_frame(void *address) {
    Dl_info info;
    struct link_map *map = NULL;
    dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP);
    return (Frame){.module = realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", NULL),
                   .offset = (uintptr_t)address - map->l_addr};
}

static void record(void) {
    if (!expected_name) {
        return;
    }
    Operator *op = LIST_APPEND(&report.operators);
    *op = (Operator){.name = strdup(expected_name), .calls = 1, .checked_calls = 1};
    void *addresses[MAX_FRAMES];
    int count = backtrace(addresses, MAX_FRAMES);
    for (int i = 0; i < count; i++) {
        *LIST_APPEND(&op->stack) = raw_frame(addresses[i]);
    }
    report.process.finished = true;
    report_save(&report, "launches.json");
    printf("%s launches.cu:%d\n", expected_function, expected_line);
    expected_name = NULL;
}

#define RECORDS(name, result)                                                                      \
    int name(void) {                                                                               \
        record();                                                                                  \
        return result;                                                                             \
    }

#define SUCCEEDS(name)                                                                             \
    long name(void) {                                                                              \
        return 0;                                                                                  \
    }

RECORDS(cudaMalloc, 0)
RECORDS(cudaLaunchKernel, 0)
RECORDS(__cudaLaunchKernel, 0)
RECORDS(cublasSgemm_v2, 0)

// NVIDIA's own runtime gets as far as one of these, on its first call, and then gives up.
RECORDS(cuDriverGetVersion, CUDA_ERROR_NOT_SUPPORTED) // from CUDA 13.1 on
RECORDS(cuGetProcAddress_v2, CUDA_ERROR_NOT_SUPPORTED)

SUCCEEDS(__cudaRegisterFatBinary)
SUCCEEDS(__cudaRegisterFatBinaryEnd)
SUCCEEDS(__cudaUnregisterFatBinary)
SUCCEEDS(__cudaRegisterFunction)
SUCCEEDS(__cudaInitModule)
SUCCEEDS(__cudaGetKernel)
SUCCEEDS(__cudaPushCallConfiguration)
SUCCEEDS(__cudaPopCallConfiguration)
