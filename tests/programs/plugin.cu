// A library that brings CUDA and cuBLAS with it, as a Python extension does.
#include <cublas_v2.h>
#include <dlfcn.h>

#include "tests/programs/support.h"

__global__ void invert(float *value, float divisor) {
    *value = 1 / divisor;
}

extern "C" void plugin_step(float divisor) {
    const float one = 1, zero = 0;
    float *value = device_array<float>(1), *square = device_array<float>(1);
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));
    invert<<<1, 1>>>(value, divisor);
    auto *gemm = getenv("FIND_NEXT")
                     ? reinterpret_cast<decltype(&cublasSgemm)>(dlsym(RTLD_NEXT, "cublasSgemm_v2"))
                     : cublasSgemm;
    CHECK(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, value, 1, value, 1, &zero, square,
               1));
    CHECK(cudaDeviceSynchronize());
    CHECK(cublasDestroy(handle));
}

// Some plug-ins use CUDA before dlopen has returned.
static const bool has_stepped_early = getenv("STEP_EARLY") && (plugin_step(0), true);
