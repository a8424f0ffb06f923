// cuBLASLt's one native kernel: a GEMM with scales and an epilogue.
#ifndef FIRSTNAN_SIM_BLAS_LT_KERNEL_H
#define FIRSTNAN_SIM_BLAS_LT_KERNEL_H

#include "tests/sim/blas/math/gemm.h"

// cublasLtEpilogue_t is made of these bits.
enum {
    EPILOGUE_RELU = 2,
    EPILOGUE_BIAS = 4,
    EPILOGUE_RELU_GRADIENT = 8,
    EPILOGUE_BIAS_GRADIENT = 16,
    EPILOGUE_GELU = 32,
    EPILOGUE_GELU_GRADIENT = 64,
    EPILOGUE_AUX = 128,
    EPILOGUE_SUM_A = 256,
    EPILOGUE_SUM_B = 512
};

// Arrays on the device, with an entry for each batch.
typedef struct {
    const int32_t *rows, *columns, *leading;
    cublasOperation_t operation;
} GroupShapes;

typedef struct {
    Gemm gemm;
    GroupShapes groups[4]; // of A, B, C and D; zeroed unless they are grouped
    unsigned epilogue;
    Matrix bias;
    Matrix aux; // for ReLU, bytes that each hold the bits of eight rows
    // Addresses of floats, or NULL.
    const void *a_scale, *b_scale, *c_scale, *d_scale, *aux_scale;
    const void *d_amax, *aux_amax;
} Matmul;

#endif
