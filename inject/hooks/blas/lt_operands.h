// The operands of cuBLASLt's calls, read back from the library's own descriptors.
#ifndef FIRSTNAN_INJECT_HOOKS_BLAS_LT_OPERANDS_H
#define FIRSTNAN_INJECT_HOOKS_BLAS_LT_OPERANDS_H

#include <cublasLt.h>

#include "inject/hooks/hook.h"

typedef struct {
    const void *data;
    cublasLtMatrixLayout_t layout;
} LtOperand;

// The arguments of either call. A transform has no C, and its result is `d`.
typedef struct {
    void *descriptor;
    const void *alpha, *beta;
    LtOperand a, b, c, d;
} LtCall;

typedef void LtDescribe(Op *op, const Call *call, const LtCall *lt);

LtDescribe lt_describe_matmul;    // D = epilogue(alpha op(A) op(B) + beta C)
LtDescribe lt_describe_transform; // C = alpha op(A) + beta op(B)

#endif
