// Checks a matmul's descriptors against each other, and makes the kernel's parameters from them.
#ifndef FIRSTNAN_SIM_BLAS_LT_PLAN_H
#define FIRSTNAN_SIM_BLAS_LT_PLAN_H

#include "tests/sim/blas/lt/descriptor.h"
#include "tests/sim/blas/lt/kernel.h"

// Fills in all but alpha, beta and the addresses of A, B, C and D.
cublasStatus_t plan_matmul(const Operation *operation, const Layout *a, const Layout *b,
                           const Layout *c, const Layout *d, Matmul *matmul);

#endif
