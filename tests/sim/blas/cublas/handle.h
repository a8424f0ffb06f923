// A cuBLAS handle.
#ifndef FIRSTNAN_SIM_BLAS_CUBLAS_HANDLE_H
#define FIRSTNAN_SIM_BLAS_CUBLAS_HANDLE_H

#include "tests/sim/common/launcher.h"

#include "tests/sim/blas/math/matrix.h"
#include "tests/sim/blas/status.h"
#include "tests/sim/common/support.h"

typedef struct cublasContext {
    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math_mode;
    cublasAtomicsMode_t atomics_mode;
    int sm_count_target;
    bool has_workspace; // of the program's
    CUdeviceptr result; // where a reduction leaves a value that is bound for the host
} Handle;

static inline cublasStatus_t handle_check(const Handle *handle) {
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

static inline Factor handle_factor(const Handle *handle, const void *address, cudaDataType type) {
    return matrix_factor(address, type, handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE);
}

#endif
