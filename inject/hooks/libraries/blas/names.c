#include "inject/hooks/libraries/blas/names.h"

#include <cublasLt.h>

#define NAME_OF(prefix, name)                                                                      \
    case prefix##name:                                                                             \
        return #name
#define FULL_NAME(name) NAME_OF(, name)

static const char other[] = "other";

const char *blas_operation_name(int64_t operation) {
    switch (operation) {
        NAME_OF(CUBLAS_OP_, N);
        NAME_OF(CUBLAS_OP_, T);
        NAME_OF(CUBLAS_OP_, C);
    default:
        return other;
    }
}

const char *blas_fill_name(int64_t fill) {
    if (fill == CUBLAS_FILL_MODE_LOWER) {
        return "lower";
    }
    return fill == CUBLAS_FILL_MODE_UPPER ? "upper" : "full";
}

const char *blas_compute_name(int64_t compute_type) {
    switch (compute_type) {
        FULL_NAME(CUBLAS_COMPUTE_16F);
        FULL_NAME(CUBLAS_COMPUTE_16F_PEDANTIC);
        FULL_NAME(CUBLAS_COMPUTE_32F);
        FULL_NAME(CUBLAS_COMPUTE_32F_PEDANTIC);
        FULL_NAME(CUBLAS_COMPUTE_32F_FAST_16F);
        FULL_NAME(CUBLAS_COMPUTE_32F_FAST_16BF);
        FULL_NAME(CUBLAS_COMPUTE_32F_FAST_TF32);
        FULL_NAME(CUBLAS_COMPUTE_64F);
        FULL_NAME(CUBLAS_COMPUTE_64F_PEDANTIC);
        FULL_NAME(CUBLAS_COMPUTE_32I);
        FULL_NAME(CUBLAS_COMPUTE_32I_PEDANTIC);
    default:
        return other;
    }
}

const char *blas_epilogue_name(int64_t epilogue) {
    switch (epilogue) {
        NAME_OF(CUBLASLT_EPILOGUE_, DEFAULT);
        NAME_OF(CUBLASLT_EPILOGUE_, BIAS);
        NAME_OF(CUBLASLT_EPILOGUE_, RELU);
        NAME_OF(CUBLASLT_EPILOGUE_, RELU_AUX);
        NAME_OF(CUBLASLT_EPILOGUE_, RELU_BIAS);
        NAME_OF(CUBLASLT_EPILOGUE_, RELU_AUX_BIAS);
        NAME_OF(CUBLASLT_EPILOGUE_, DRELU);
        NAME_OF(CUBLASLT_EPILOGUE_, DRELU_BGRAD);
        NAME_OF(CUBLASLT_EPILOGUE_, GELU);
        NAME_OF(CUBLASLT_EPILOGUE_, GELU_AUX);
        NAME_OF(CUBLASLT_EPILOGUE_, GELU_BIAS);
        NAME_OF(CUBLASLT_EPILOGUE_, GELU_AUX_BIAS);
        NAME_OF(CUBLASLT_EPILOGUE_, DGELU);
        NAME_OF(CUBLASLT_EPILOGUE_, DGELU_BGRAD);
        NAME_OF(CUBLASLT_EPILOGUE_, BGRADA);
        NAME_OF(CUBLASLT_EPILOGUE_, BGRADB);
    default:
        return other;
    }
}

bool blas_operation_is_known(int64_t operation) {
    return blas_operation_name(operation) != other;
}

bool blas_epilogue_is_known(int64_t epilogue) {
    return blas_epilogue_name(epilogue) != other;
}
