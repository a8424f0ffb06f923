// Names the statuses.
#include "tests/sim/blas/status.h"

#include "tests/sim/common/support.h"

typedef struct {
    const char *name;
    const char *text;
} Description;

#define STATUS(name, text) [name] = {#name, text}

static const Description descriptions[] = {
    STATUS(CUBLAS_STATUS_SUCCESS, "success"),
    STATUS(CUBLAS_STATUS_NOT_INITIALIZED, "the library was not initialized"),
    STATUS(CUBLAS_STATUS_ALLOC_FAILED, "an allocation failed"),
    STATUS(CUBLAS_STATUS_INVALID_VALUE, "an argument is not valid"),
    STATUS(CUBLAS_STATUS_ARCH_MISMATCH, "the device lacks a feature"),
    STATUS(CUBLAS_STATUS_MAPPING_ERROR, "device memory could not be reached"),
    STATUS(CUBLAS_STATUS_EXECUTION_FAILED, "a kernel could not be launched"),
    STATUS(CUBLAS_STATUS_INTERNAL_ERROR, "an internal operation failed"),
    STATUS(CUBLAS_STATUS_NOT_SUPPORTED, "the operation is not supported"),
    STATUS(CUBLAS_STATUS_LICENSE_ERROR, "the operation needs a licence"),
};

static Description describe(cublasStatus_t status) {
    bool known = status < COUNT_OF(descriptions) && descriptions[status].name;
    return known ? descriptions[status] : (Description){"<unknown>", "<unknown>"};
}

const char *status_name(cublasStatus_t status) {
    return describe(status).name;
}

const char *status_text(cublasStatus_t status) {
    return describe(status).text;
}

cublasStatus_t status_version_part(libraryPropertyType part, int *value) {
    static const int parts[] = {[MAJOR_VERSION] = CUBLAS_VER_MAJOR,
                                [MINOR_VERSION] = CUBLAS_VER_MINOR,
                                [PATCH_LEVEL] = CUBLAS_VER_PATCH};
    if (!value || part >= COUNT_OF(parts)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    *value = parts[part];
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t status_unsupported(const char *feature) {
    sim_complain("%s is not simulated", feature);
    return CUBLAS_STATUS_NOT_SUPPORTED;
}
