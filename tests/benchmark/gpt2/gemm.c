#include "tests/benchmark/gpt2/gemm.h"

#include <cublasLt.h>

#include "tests/programs/support.h"

#define SET(setter, object, attribute, type, value)                                                \
    CHECK(setter(object, attribute, &(type){value}, sizeof(type)))

enum {
    WORKSPACE_BYTES = 32 << 20, // cuBLAS's manual recommends this much for Hopper.
    ASSUMED_ALIGNMENT = 256
};

static cublasLtHandle_t handle;
static cublasLtMatmulPreference_t preference;
static void *workspace;

static void prepare(void) {
    CHECK(cublasLtCreate(&handle));
    CHECK(cudaMalloc(&workspace, WORKSPACE_BYTES));
    CHECK(cublasLtMatmulPreferenceCreate(&preference));
    SET(cublasLtMatmulPreferenceSetAttribute, preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
        uint64_t, WORKSPACE_BYTES);
}

// Epilogues need column order, in which a row-major matrix reads as its transpose.
static cublasLtMatrixLayout_t create_layout(Factor matrix, int batches) {
    CHECK((uintptr_t)matrix.data % ASSUMED_ALIGNMENT);
    cublasLtMatrixLayout_t layout;
    CHECK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_16BF, matrix.columns, matrix.rows,
                                     matrix.columns));
    if (batches > 1) {
        SET(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t,
            batches);
        SET(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
            int64_t, (int64_t)matrix.rows * matrix.columns);
    }
    return layout;
}

// The transpose of a product has its factors swapped, so A is the right one.
static cublasLtMatmulDesc_t create_operation(const Gemm *gemm) {
    cublasLtMatmulDesc_t operation;
    CHECK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSA, int32_t,
        gemm->right.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_TRANSB, int32_t,
        gemm->left.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
    if (gemm->bias) {
        SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_EPILOGUE, uint32_t,
            CUBLASLT_EPILOGUE_BIAS);
        SET(cublasLtMatmulDescSetAttribute, operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
            const void *, gemm->bias);
    }
    return operation;
}

// The descriptors are made anew for each call, as trainers and frameworks make them.
size_t gemm_run(const Gemm *gemm, cudaStream_t stream) {
    if (!handle) {
        prepare();
    }
    Factor left = gemm->left, right = gemm->right;
    Factor out = {gemm->out, left.is_transposed ? left.columns : left.rows,
                  right.is_transposed ? right.rows : right.columns, false};
    cublasLtMatmulDesc_t operation = create_operation(gemm);
    cublasLtMatrixLayout_t a = create_layout(right, gemm->batches),
                           b = create_layout(left, gemm->batches),
                           d = create_layout(out, gemm->batches);
    cublasLtMatmulHeuristicResult_t best;
    int algorithms;
    CHECK(cublasLtMatmulAlgoGetHeuristic(handle, operation, a, b, d, d, preference, 1, &best,
                                         &algorithms));
    CHECK(algorithms == 0);
    float alpha = 1, beta = gemm->accumulates ? 1 : 0;
    CHECK(cublasLtMatmul(handle, operation, &alpha, right.data, a, left.data, b, &beta, gemm->out,
                         d, gemm->out, d, &best.algo, workspace, WORKSPACE_BYTES, stream));
    CHECK(cublasLtMatrixLayoutDestroy(a));
    CHECK(cublasLtMatrixLayoutDestroy(b));
    CHECK(cublasLtMatrixLayoutDestroy(d));
    CHECK(cublasLtMatmulDescDestroy(operation));
    return (size_t)gemm->batches * out.rows * out.columns;
}
