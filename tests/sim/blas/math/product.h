// The product of two dense matrices.
#ifndef FIRSTNAN_SIM_BLAS_MATH_PRODUCT_H
#define FIRSTNAN_SIM_BLAS_MATH_PRODUCT_H

#include "tests/sim/blas/math/matrix.h"

// `scale_type` is the type of alpha and beta. It sets how wide the sums are, and so where they
// overflow.
Dense product_of(const Dense *a, const Dense *b, cudaDataType scale_type);

#endif
