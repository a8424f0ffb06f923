// The names that a report gives to the enumerations of cuBLAS and cuBLASLt.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_NAMES_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_NAMES_H

#include <stdbool.h>
#include <stdint.h>

const char *blas_operation_name(int64_t operation);
const char *blas_fill_name(int64_t fill);
const char *blas_compute_name(int64_t compute_type);
const char *blas_epilogue_name(int64_t epilogue);

bool blas_operation_is_known(int64_t operation);
bool blas_epilogue_is_known(int64_t epilogue);

#endif
