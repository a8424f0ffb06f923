// Usage: masks SITES [nan|kill]
// Writes a mask of -Inf and reads it, from each of up to 1,024 call sites, and waits each time.
// With `kill` it then kills itself, and with `nan` it makes a NaN before that.
#include <math.h>
#include <signal.h>
#include <string.h>

#include "tests/programs/support.h"

enum {
    COUNT = 4
};

static float *scores, *weights;
static int sites_left;

__global__ void mask(float *out) {
    out[threadIdx.x] = threadIdx.x < 2 ? 1.0F : -INFINITY;
}

__global__ void exponentiate(float *out, const float *in) {
    out[threadIdx.x] = expf(in[threadIdx.x]);
}

__global__ void normalize(float *values) {
    values[threadIdx.x] /= values[COUNT - 1] * (float)threadIdx.x;
}

__attribute__((noinline)) static void attend() {
    if (sites_left-- > 0) {
        mask<<<1, COUNT>>>(scores);
        exponentiate<<<1, COUNT>>>(weights, scores);
        CHECK(cudaDeviceSynchronize());
    }
}

#define FOUR_TIMES(call) call, call, call, call

int main(int argc, char **argv) {
    sites_left = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    scores = device_array<float>(COUNT);
    weights = device_array<float>(COUNT);
    FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(attend())))));
    if (argc > 2 && strcmp(argv[2], "nan") == 0) {
        normalize<<<1, COUNT>>>(weights);
        CHECK(cudaDeviceSynchronize());
    }
    if (argc > 2) {
        raise(SIGKILL);
    }
    return 0;
}
