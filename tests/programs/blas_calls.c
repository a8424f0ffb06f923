// Calls the parts of cuBLAS that are no GEMM. All memory that a call must leave alone holds NaN.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <math.h>

#include "tests/programs/support.h"

#define QUOTED(words) #words
#define TEXT(macro) QUOTED(macro)
#define X NAN
#define UPLOAD(...) upload((float[]){__VA_ARGS__}, sizeof(float[]){__VA_ARGS__})

static cublasHandle_t handle;
static const float zero = 0, one = 1;

static float *upload(const void *values, size_t bytes) {
    void *memory;
    CHECK(cudaMalloc(&memory, bytes));
    CHECK(cudaMemcpy(memory, values, bytes, cudaMemcpyHostToDevice));
    return memory;
}

static void healthy(void) {
    float *x = UPLOAD(1, X, 2, X, 3), *y = UPLOAD(X, X, X, X, X, X, X), *norm = UPLOAD(X);
    float *c = UPLOAD(X, X, X, X, X, X, X, X, X), *a = UPLOAD(1, 2, 3), dot;
    CHECK(cublasScopy(handle, 3, x, 2, y, -3));
    CHECK(cublasSaxpy_64(handle, 3, &one, x, -2, y, 3));
    CHECK(cublasSdot(handle, 3, x, 2, y, 3, &dot));
    CHECK(cublasSsyrk(handle, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, 3, 1, &one, a, 3, &zero, c, 3));
    CHECK(cublasSgemv(handle, CUBLAS_OP_N, 3, 1, &one, c, 3, x, 1, &zero, y, 3));
    CHECK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cublasSnrm2(handle, 3, x, 2, norm));
    CHECK(cublasSscal(handle, 3, norm, x, 2));
    printf("%g\n", dot);
}

// One group of 1 by 1, whose product overflows, after a healthy call. Older headers lack the name.
static void grouped(void) {
    cublasStatus_t (*create)(cublasLtMatrixLayout_t *, cudaDataType, int, const void *,
                             const void *, const void *) =
        dlsym(RTLD_DEFAULT, "cublasLtGroupedMatrixLayoutCreate");
    float *large = UPLOAD(1e30F), *result = UPLOAD(0), product;
    void *sizes = upload(&(int){1}, sizeof(int));
    void *in = upload(&large, sizeof large), *out = upload(&result, sizeof result);
    cublasLtMatrixLayout_t layout;
    cublasLtMatmulDesc_t matmul;
    CHECK(cublasSscal(handle, 1, &one, large, 1));
    CHECK(create(&layout, CUDA_R_32F, 1, sizes, sizes, sizes));
    CHECK(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmul((cublasLtHandle_t)handle, matmul, &one, in, layout, in, layout, &zero, out,
                         layout, out, layout, NULL, NULL, 0, NULL));
    CHECK(cudaMemcpy(&product, result, sizeof product, cudaMemcpyDeviceToHost));
    printf("%g\n", product);
}

// Only the last element of the diagonal overflows.
static void triangle(void) {
    float *c = UPLOAD(X, X, X, X, X, X, X, X, X), *a = UPLOAD(1, 2, 1e30F);
    CHECK(cublasSsyrk(handle, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, 3, 1, &one, a, 3, &zero, c, 3));
}

static void host_result(void) {
    float *x = UPLOAD(1e30F, 1), dot;
    CHECK(cublasSdot(handle, 2, x, 1, x, 1, &dot));
    if (isinf(dot)) {
        abort();
    }
}

static void host_result_of_bad_input(void) {
    float sum;
    CHECK(cublasSasum(handle, 2, UPLOAD(1, X), 1, &sum));
}

// The overflow reaches y through a factor that never leaves the device.
static void device_factor(void) {
    float *x = UPLOAD(1e30F), *y = UPLOAD(1, 2), *factor = UPLOAD(0);
    CHECK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    CHECK(cublasSdot(handle, 1, x, 1, x, 1, factor));
    CHECK(cublasSscal(handle, 2, factor, y, 1));
}

static void nan_factor(void) {
    float *a = UPLOAD(1, 2, 3, 4, 5, 6), *c = UPLOAD(X, X, X);
    CHECK(cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 3, 1, 2, &(float){X}, a, 2, a, 2, &zero, c,
                      3));
}

static void looked_up(void) {
    void *library = dlopen("libcublas.so." TEXT(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
    __typeof__(cublasSscal) *scal = (__typeof__(scal))dlsym(library, "cublasSscal_v2");
    CHECK(scal(handle, 1, &(float){1e30F}, UPLOAD(1e30F), 1));
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(healthy),
                                         SCENARIO(grouped),
                                         SCENARIO(triangle),
                                         SCENARIO(host_result),
                                         SCENARIO(host_result_of_bad_input),
                                         SCENARIO(device_factor),
                                         SCENARIO(nan_factor),
                                         SCENARIO(looked_up)};
    CHECK(cublasCreate(&handle));
    return RUN_SCENARIO(scenarios, argc, argv);
}
