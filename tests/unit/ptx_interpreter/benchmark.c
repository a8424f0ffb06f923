// How fast the interpreter runs typical kernels, in CPU time on one core.
#include "tests/unit/ptx_interpreter/kernels/shared.h"
#include "tests/unit/ptx_interpreter/rig.h"

#include <stdio.h>
#include <time.h>

enum {
    ELEMENTS = 1 << 18,
    THREADS = 256,
    SIDE = 128,
    ROW = 256
};

#define SECONDS_EACH 0.5

static void measure(const char *label, const char *kernel, PtxLaunch launch) {
    rig_run(kernel, launch); // the first launch also decodes the kernel
    double instructions = 0;
    double launches = 0;
    double seconds = 0;
    for (clock_t start = clock(); seconds < SECONDS_EACH;) {
        instructions += (double)rig_run(kernel, launch).thread_instructions;
        launches++;
        seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    }
    printf("  %-28s %6.0f M thread-instructions/s %10.1f us a launch\n", label,
           instructions / seconds / 1e6, seconds / launches * 1e6);
}

int main(void) {
    static const char *const BUILDS[] = {"optimised", "-G", "--use_fast_math"};
    uint64_t in = AT(rig_random_floats(ELEMENTS, 1));
    uint64_t out = AT(RIG_NEW(float, ELEMENTS));
    FOR_EACH_BUILD(build) {
        printf("%s\n", BUILDS[build]);
        measure("y += a * x", "add_scaled",
                (PtxLaunch){SHAPE(ELEMENTS / THREADS, THREADS), PARAMS(out, in, ELEMENTS)});
        measure(
            "tiled matrix product", "multiply_tiles",
            (PtxLaunch){{SIDE / TILE, SIDE / TILE, 1}, {TILE, TILE, 1}, PARAMS(out, in, in, SIDE)});
        measure("softmax", "softmax",
                (PtxLaunch){SHAPE(ELEMENTS / ROW / (THREADS / 32), THREADS), PARAMS(out, in, ROW)});
        measure("bf16 GELU", "gelu_bf16",
                (PtxLaunch){SHAPE(ELEMENTS / 8 / THREADS, THREADS), PARAMS(out, in)});
        measure("y += a * x, one block", "add_scaled",
                (PtxLaunch){SHAPE(1, THREADS), PARAMS(out, in, THREADS)});
    }
    return 0;
}
