// What cuBLAS and cuBLASLt both say about statuses and versions.
#ifndef FIRSTNAN_SIM_BLAS_STATUS_H
#define FIRSTNAN_SIM_BLAS_STATUS_H

#include <cublas_v2.h>
#include <stdbool.h>

const char *status_name(cublasStatus_t status);
const char *status_text(cublasStatus_t status);
cublasStatus_t status_version_part(libraryPropertyType part, int *value);

// Says that a feature of NVIDIA's library is missing here.
cublasStatus_t status_unsupported(const char *feature);

static inline cublasStatus_t status_require(bool valid) {
    return valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

// Takes a CUresult.
static inline cublasStatus_t status_of_launch(unsigned result) {
    return result ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

#endif
