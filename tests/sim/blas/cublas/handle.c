// Handles and their settings.
#include "tests/sim/blas/cublas/handle.h"

#include <stdlib.h>

enum {
    WORKSPACE_ALIGNMENT = 256
};

EXPORT cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    if (!handle || link_enter_context() != CUDA_SUCCESS) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    Handle fresh = {0};
    if (link_legacy.cuMemAlloc(&fresh.result, sizeof(cuDoubleComplex)) != CUDA_SUCCESS) {
        return CUBLAS_STATUS_ALLOC_FAILED;
    }
    *handle = sim_clone(&fresh, sizeof fresh);
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    TRY(handle_check(handle));
    link_legacy.cuMemFree(handle->result); // which waits for the device, as the manual warns
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

#define DEFINE_SETTING(getter, setter, field, Type, value, is_valid)                               \
    EXPORT cublasStatus_t getter(cublasHandle_t handle, Type value[]) {                            \
        TRY(handle_check(handle));                                                                 \
        if (value) {                                                                               \
            *(value) = handle->field;                                                              \
        }                                                                                          \
        return status_require(value);                                                              \
    }                                                                                              \
    EXPORT cublasStatus_t setter(cublasHandle_t handle, Type value) {                              \
        TRY(handle_check(handle));                                                                 \
        TRY(status_require(is_valid));                                                             \
        handle->field = value;                                                                     \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

DEFINE_SETTING(cublasGetPointerMode, cublasSetPointerMode, pointer_mode, cublasPointerMode_t, mode,
               mode <= CUBLAS_POINTER_MODE_DEVICE)
DEFINE_SETTING(cublasGetMathMode, cublasSetMathMode, math_mode, cublasMath_t, mode,
               mode < 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
DEFINE_SETTING(cublasGetAtomicsMode, cublasSetAtomicsMode, atomics_mode, cublasAtomicsMode_t, mode,
               mode <= CUBLAS_ATOMICS_ALLOWED)
DEFINE_SETTING(cublasGetSmCountTarget, cublasSetSmCountTarget, sm_count_target, int, target,
               target >= 0)

EXPORT cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t *streamId) {
    TRY(handle_check(handle));
    if (streamId) {
        *streamId = handle->stream;
    }
    return status_require(streamId);
}

// It resets the workspace, as the manual says.
EXPORT cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
    TRY(handle_check(handle));
    handle->stream = streamId;
    handle->has_workspace = false;
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace,
                                         size_t workspaceSizeInBytes UNUSED) {
    TRY(handle_check(handle));
    TRY(status_require((uintptr_t)workspace % WORKSPACE_ALIGNMENT == 0));
    handle->has_workspace = true;
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasGetVersion(cublasHandle_t handle UNUSED, int *version) {
    if (version) {
        *version = CUBLAS_VERSION;
    }
    return status_require(version);
}

EXPORT cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
    return status_version_part(type, value);
}

EXPORT size_t cublasGetCudartVersion(void) {
    return CUDA_VERSION;
}

EXPORT const char *cublasGetStatusName(cublasStatus_t status) {
    return status_name(status);
}

EXPORT const char *cublasGetStatusString(cublasStatus_t status) {
    return status_text(status);
}
