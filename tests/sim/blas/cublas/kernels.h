// The native kernels of the cuBLAS stand-in, and their parameters.
#ifndef FIRSTNAN_SIM_BLAS_CUBLAS_KERNELS_H
#define FIRSTNAN_SIM_BLAS_CUBLAS_KERNELS_H

#include "tests/sim/blas/cublas/handle.h"

#include "tests/sim/blas/math/gemm.h"

typedef enum {
    KERNEL_GEMM, // these three take a Gemm
    KERNEL_GEMV,
    KERNEL_DOT,
    KERNEL_GROUPED_GEMM,
    KERNEL_SYRK,
    KERNEL_GEAM, // these four take a Combination
    KERNEL_AXPY,
    KERNEL_SCAL,
    KERNEL_COPY,
    KERNEL_NRM2, // these two take a Reduction
    KERNEL_ASUM
} Kernel;

// As many as fit in a kernel's parameters.
enum {
    MAX_GROUPS = 48
};

typedef struct {
    int64_t count;
    Gemm groups[MAX_GROUPS];
} GroupedGemm;

typedef struct {
    Gemm gemm;
    bool is_lower;
} TriangleUpdate;

// result = alpha a + beta b
typedef struct {
    Matrix a, b, result;
    Factor alpha, beta;
} Combination;

typedef struct {
    Matrix vector, result;
} Reduction;

cublasStatus_t kernels_launch(const Handle *handle, Kernel kernel, void *params);

#endif
