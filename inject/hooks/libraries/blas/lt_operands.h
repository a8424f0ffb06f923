// The operands of cuBLASLt's calls.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_LT_OPERANDS_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_BLAS_LT_OPERANDS_H

#include "inject/hooks/libraries/blas/lt_descriptors.h"

typedef void LtDescribe(Op *op, const LtFacts *facts);

LtDescribe lt_describe_matmul;    // D = epilogue(alpha op(A) op(B) + beta C)
LtDescribe lt_describe_transform; // C = alpha op(A) + beta op(B)

#endif
