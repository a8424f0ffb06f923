// Calls that repeat until firstnan recalls them, and then differ in one thing.
#include <cublas_v2.h>

#include "tests/programs/streams.cuh"

constexpr int REPEATS = 6;

__global__ void divide(float *out, float dividend, int divisor) {
    out[threadIdx.x] = dividend / static_cast<float>(divisor);
}

__global__ void divide_at(float *out, int place, float divisor) {
    out[place] = 1 / divisor;
}

static void scalars_change() {
    float *out = device_array<float>(4);
    for (int divisor = REPEATS; divisor >= 0; divisor--) {
        divide<<<1, 4>>>(out, 2.5F + static_cast<float>(divisor), divisor);
    }
}

// Only once beta is not 0 is C read.
static void factor_changes_in_place() {
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));
    const float one = 1, bad = NAN;
    float *a = number(1), *c = number(0);
    for (int i = 0; i <= REPEATS; i++) {
        float beta = i == REPEATS ? 0.5F : 0;
        CHECK(cudaMemcpy(c, &bad, sizeof bad, cudaMemcpyHostToDevice));
        CHECK(
            cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, a, 1, a, 1, &beta, c, 1));
    }
}

// The first tensor of an arena is written ever farther, and at last beyond the second's start.
static void size_changes() {
    float *arena = device_array<float>(4096);
    divide<<<1, 4>>>(arena + 64, 1, 1);
    for (int i = 0; i <= REPEATS; i++) {
        divide_at<<<1, 1>>>(arena, i < REPEATS ? 8 : 2000,
                            i < REPEATS ? static_cast<float>(i + 1) : 0);
        CHECK(cudaDeviceSynchronize());
    }
}

static void two_callers() {
    float *out = device_array<float>(4);
    for (int i = 0; i <= REPEATS; i++) {
        divide<<<1, 4>>>(out, 1, 1);
        if (i < REPEATS) {
            divide<<<1, 4>>>(out, 1, 1);
        } else {
            divide<<<1, 4>>>(out, 1, 0);
        }
    }
}

// A scan of the first buffer's length would run off the second's end.
static void buffer_shrinks() {
    float *first = nullptr;
    for (size_t count : {128, 4}) {
        float *out = device_array<float>(count);
        first = first ? first : out;
        for (int i = 0; i < REPEATS; i++) {
            divide<<<1, 4>>>(out, 1, 1);
        }
        CHECK(cudaFree(out));
        printf("%s\n", count == 128 ? "freed" : out == first ? "reused" : "moved");
    }
}

// The same launch, at first without the one argument that is too narrow to be told apart.
static void refused_at_first() {
    float *out = device_array<float>(4);
    float dividend = 1;
    int divisor = 1;
    for (int i = 0; i < REPEATS; i++) {
        void *arguments[] = {static_cast<void *>(&out), i < 2 ? nullptr : &dividend, &divisor};
        cudaLaunchKernel(divide, 1, 4, arguments);
        printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    }
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        SCENARIO(scalars_change), SCENARIO(factor_changes_in_place), SCENARIO(size_changes),
        SCENARIO(two_callers),    SCENARIO(buffer_shrinks),          SCENARIO(refused_at_first)};
    int status = RUN_SCENARIO(scenarios, argc, argv);
    CHECK(cudaDeviceSynchronize());
    return status;
}
