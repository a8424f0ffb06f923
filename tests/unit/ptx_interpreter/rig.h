// Just enough of a driver to run the interpreter: memory, one module and launches.
#ifndef FIRSTNAN_TESTS_PTX_RIG_H
#define FIRSTNAN_TESTS_PTX_RIG_H

#include "tests/sim/ptx/ptx.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PTX_HEADER ".version 8.4\n.target sm_90\n.address_size 64\n"

// The parameters of a kernel that takes only pointers and 64-bit integers.
#define PARAMS(...)                                                                                \
    .params = (const uint64_t[]) {                                                                 \
        __VA_ARGS__                                                                                \
    }
#define AT(pointer) ((uintptr_t)(pointer))
#define SHAPE(blocks, threads) .grid = {blocks, 1, 1}, .block = {threads, 1, 1}

// What nvcc made of kernels/kernels.cu.
typedef enum {
    BUILD_OPTIMISED,
    BUILD_DEBUG,
    BUILD_FAST_MATH,
    BUILD_COUNT
} Build;

typedef struct {
    PtxStatus status;
    PtxCounters counters;
    PtxMessage error;
} Outcome;

extern const PtxMemory rig_memory;

// Zeroed memory that has the same address on the host and on the device.
void *rig_allocate(size_t size) __attribute__((returns_nonnull));
void rig_make_read_only(const void *buffer);
#define RIG_NEW(Item, count) ((Item *)rig_allocate(sizeof(Item) * (count)))

// Each replaces the module that was loaded before, and aborts if the text is refused.
const PtxModule *rig_load(const char *text);
const PtxModule *rig_load_build(Build build);

// Loads each build in turn.
#define FOR_EACH_BUILD(build)                                                                      \
    for (Build build = 0; (build) < BUILD_COUNT && rig_load_build(build); (build)++)

// Loads the kernel `k(out, in)`, whose body finds those in `out` and `in`, its thread in `tid` and
// its block in `bid`. It has the registers p0-p3, r0-r7 and x0-x3. The body starts on line 10.
const PtxModule *rig_load_body(const char *body);

const PtxKernel *rig_kernel(const char *name);
Outcome rig_try(const char *kernel, PtxLaunch launch);

// Aborts, with the interpreter's message, if the launch fails.
PtxCounters rig_run(const char *kernel, PtxLaunch launch);

// The same sequence in every run.
uint64_t rig_random(void);

// Device memory with random values from -limit to limit.
float *rig_random_floats(size_t count, float limit);

#endif
