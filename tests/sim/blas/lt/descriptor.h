// What cuBLASLt's opaque descriptors hold.
#ifndef FIRSTNAN_SIM_BLAS_LT_DESCRIPTOR_H
#define FIRSTNAN_SIM_BLAS_LT_DESCRIPTOR_H

#include <cublasLt.h>

#include "tests/sim/blas/lt/kernel.h"

// Older headers lack some of these.
enum {
    BATCH_STRIDED,
    BATCH_POINTER_ARRAY,
    BATCH_GROUPED,
    LAYOUT_BATCH_MODE = 8
};

typedef struct {
    cudaDataType type;
    cublasLtOrder_t order;
    int64_t rows, columns, leading;
    int32_t batches;
    uint32_t batch_mode;
    int64_t batch_stride;
    int64_t plane_offset;
    const GroupShapes *groups; // of a grouped layout, which has them behind it
} Layout;

typedef struct {
    cublasComputeType_t compute;
    cudaDataType scale_type;
    cublasLtPointerMode_t pointer_mode;
    cublasOperation_t transa, transb, transc;
    cublasFillMode_t fill_mode;
    cublasLtEpilogue_t epilogue;
    const void *bias, *aux;
    int64_t bias_stride, aux_leading, aux_stride, alpha_stride;
    int32_t bias_type, aux_type; // -1 for the default
    int32_t sm_count_target;
    int8_t fast_accumulation;
    const void *a_scale, *b_scale, *c_scale, *d_scale, *aux_scale, *d_out_scale;
    const void *d_amax, *aux_amax;
    int32_t scale_modes[6];
    const void *emulation;
} Operation;

#endif
