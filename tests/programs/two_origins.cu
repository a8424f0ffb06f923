// One kernel, used twice by one function. The first use makes a NaN. The second passes that on, and
// in the scenario `both` also makes an Inf of its own.
#include "tests/programs/support.h"

enum {
    COUNT = 4
};

__global__ void divide(float *out, const float *in, float bias, int pole) {
    int i = (int)threadIdx.x;
    out[i] = (in[i] + bias) / (float)(i - pole);
}

static void run_both_uses(int second_pole) {
    float *zeros = device_array<float>(COUNT);
    float *middle = device_array<float>(COUNT);
    float *last = device_array<float>(COUNT);
    divide<<<1, COUNT>>>(middle, zeros, 0, 0);
    divide<<<1, COUNT>>>(last, middle, 1, second_pole);
    float host[COUNT];
    CHECK(cudaMemcpy(host, last, sizeof host, cudaMemcpyDeviceToHost));
    puts("finished");
}

static void first_only() {
    run_both_uses(-1);
}

static void both() {
    run_both_uses(2);
}

int main(int argc, char **argv) {
    const Scenario scenarios[] = {SCENARIO(first_only), SCENARIO(both)};
    return RUN_SCENARIO(scenarios, argc, argv);
}
