#include "tests/benchmark/dispatcher.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <stdbool.h>

#include "tests/programs/support.h"

enum {
    MOST_KNOWN = 256
};

// A kernel's outputs are its first parameters: `h` for one of half, and `f` for one of float.
static const struct {
    const char *mangled_name;
    const char *outputs;
} KERNELS[] = {{"7to_half", "h"},        {"8add_bias", "h"}, {"4relu", "h"},
               {"12softmax_loss", "fh"}, {"4mean", "f"},     {"13relu_backward", "h"},
               {"8sum_rows", "f"},       {"4adam", "fhff"}};

// A framework has these facts at hand, so the driver is asked for each only once.
typedef struct {
    const void *key;
    const char *outputs; // of a kernel
    size_t bytes;        // of a tensor, each of which is a whole allocation
} Known;

static CheckLevel level = LEVEL_OFF;
static bool is_checking;

void dispatcher_set_level(CheckLevel new_level) {
    level = new_level;
    per_tensor_check_prepare(level);
}

static Known *look_up(const void *key) {
    static Known known[MOST_KNOWN];
    size_t i = (uintptr_t)key % (MOST_KNOWN - 5);
    for (size_t tries = 0; known[i].key && known[i].key != key; tries++) {
        CHECK(tries == MOST_KNOWN);
        i = (i + 1) % MOST_KNOWN;
    }
    known[i].key = key;
    return &known[i];
}

static void check_output(const void *data, cudaDataType type, cudaStream_t stream) {
    Known *tensor = look_up(data);
    if (!tensor->bytes) {
        CUdeviceptr base;
        CHECK(cuMemGetAddressRange(&base, &tensor->bytes, (uintptr_t)data));
        CHECK(base != (uintptr_t)data);
    }
    is_checking = true;
    per_tensor_check(level, data, type, (int64_t)tensor->bytes / (type == CUDA_R_16F ? 2 : 4),
                     stream);
    is_checking = false;
}

#if CUDA_VERSION >= 13000
#define LAUNCH(prefix) prefix##__cudaLaunchKernel
#define GET_NAME(name, kernel) cuKernelGetName(name, (CUkernel)(kernel))
#else
#define LAUNCH(prefix) prefix##cudaLaunchKernel
#define GET_NAME cudaFuncGetName
#endif

static const char *outputs_of(const void *kernel) {
    Known *known = look_up(kernel);
    for (size_t i = 0; !known->outputs; i++) {
        const char *name;
        CHECK(GET_NAME(&name, kernel));
        if (i == sizeof KERNELS / sizeof *KERNELS) {
            fprintf(stderr, "the benchmark does not know the outputs of %s\n", name);
            exit(EXIT_FAILURE);
        }
        known->outputs = strstr(name, KERNELS[i].mangled_name) ? KERNELS[i].outputs : NULL;
    }
    return known->outputs;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
cudaError_t LAUNCH(__real_)(const void *kernel, dim3 grid, dim3 block, void **arguments,
                            size_t shared_bytes, cudaStream_t stream);
__typeof__(cublasGemmEx) __real_cublasGemmEx;

cudaError_t LAUNCH(__wrap_)(const void *kernel, dim3 grid, dim3 block, void **arguments,
                            size_t shared_bytes, cudaStream_t stream) {
    cudaError_t status = LAUNCH(__real_)(kernel, grid, block, arguments, shared_bytes, stream);
    const char *outputs = level == LEVEL_OFF || is_checking ? "" : outputs_of(kernel);
    for (size_t i = 0; outputs[i]; i++) {
        check_output(*(void **)arguments[i], outputs[i] == 'h' ? CUDA_R_16F : CUDA_R_32F, stream);
    }
    return status;
}

cublasStatus_t __wrap_cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a,
                                   cublasOperation_t op_b, int m, int n, int k, const void *alpha,
                                   const void *a, cudaDataType a_type, int lda, const void *b,
                                   cudaDataType b_type, int ldb, const void *beta, void *c,
                                   cudaDataType c_type, int ldc, cublasComputeType_t compute,
                                   cublasGemmAlgo_t algorithm) {
    cublasStatus_t status =
        __real_cublasGemmEx(handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb,
                            beta, c, c_type, ldc, compute, algorithm);
    if (level != LEVEL_OFF) {
        cudaStream_t stream;
        CHECK(cublasGetStream(handle, &stream));
        check_output(c, c_type, stream);
    }
    return status;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
