// Programs that end in a failed call, with a status of their own.
#include <cublas_v2.h>
#include <cuda.h>

#include "include/firstnan.h"
#include "tests/programs/support.h"

enum {
    OWN_STATUS = 3,
    SIDE = 2,
    WEIGHT_BYTES = 1 << 20,
    GOOD_STEPS = 200
};

static cublasHandle_t cublas;
static float *weights;

static void exit_if_failed(int status) {
    if (status != 0) {
        printf("failed with %d\n", status);
        exit(OWN_STATUS);
    }
}

__attribute__((noinline)) static void create_model(void) {
    CHECK(cudaMalloc((void **)&weights, WEIGHT_BYTES));
    CHECK(cudaMemset(weights, 0, WEIGHT_BYTES));
    CHECK(cublasCreate(&cublas));
}

__attribute__((noinline)) static void multiply(const float *input) {
    const float one = 1, zero = 0;
    exit_if_failed(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, input,
                               SIDE, weights, SIDE, &zero, weights + 64, SIDE));
}

static int device_count(void) {
    int count;
    CHECK(cudaGetDeviceCount(&count));
    return count;
}

static void missing_device(void) {
    create_model();
    multiply(weights);
    CUdevice device;
    exit_if_failed(cuDeviceGet(&device, device_count()));
}

static void missing_device_in_runtime(void) {
    create_model();
    multiply(weights);
    exit_if_failed(cudaSetDevice(device_count()));
}

static void counts_devices(void) {
    int count;
    exit_if_failed(cudaGetDeviceCount(&count));
}

static size_t free_bytes(void) {
    size_t available, total;
    CHECK(cudaMemGetInfo(&available, &total));
    return available;
}

__attribute__((noinline)) static void keep_history(size_t bytes) {
    void *kept;
    CHECK(cudaMalloc(&kept, bytes));
}

__attribute__((noinline)) static void evaluate(void) {
    cublasHandle_t second;
    exit_if_failed(cublasCreate(&second));
}

// Each step keeps some memory, and the last takes what is left.
static void second_handle(void) {
    create_model();
    for (int step = 1; step <= GOOD_STEPS; step++) {
        firstnan_step();
        multiply(weights);
        keep_history(free_bytes() / (GOOD_STEPS + 1 - step));
    }
    evaluate();
}

static void retries_allocation(void) {
    create_model();
    for (volatile int i = 0; i < 3; i++) {
        void *memory;
        CHECK(cudaMalloc(&memory, free_bytes() * 64) != cudaErrorMemoryAllocation);
    }
    multiply(weights);
}

static void illegal_address(void) {
    create_model();
    for (volatile int step = 1; step <= 3; step++) {
        firstnan_step();
        multiply(step < 3 ? weights : (const float *)256);
        exit_if_failed(cudaDeviceSynchronize());
    }
}

static void polls(void) {
    create_model();
    multiply(weights);
    cudaError_t first = cudaStreamQuery(NULL);
    printf("%s\n", cudaGetErrorName(first));
    CHECK(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        SCENARIO(missing_device), SCENARIO(missing_device_in_runtime), SCENARIO(counts_devices),
        SCENARIO(second_handle),  SCENARIO(retries_allocation),        SCENARIO(illegal_address),
        SCENARIO(polls)};
    return RUN_SCENARIO(scenarios, argc, argv);
}
