// Products of row-major bf16 matrices by cuBLASLt, which sums them in f32.
#ifndef FIRSTNAN_TESTS_BENCHMARK_GPT2_GEMM_H
#define FIRSTNAN_TESTS_BENCHMARK_GPT2_GEMM_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// The rows and columns are those in memory. The matrices of a batch follow each other.
typedef struct {
    const void *data;
    int rows, columns;
    bool is_transposed;
} Factor;

typedef struct {
    void *out;
    Factor left, right;
    int batches;
    const void *bias; // It is added to each row, and may be null.
    bool accumulates;
} Gemm;

// Queues the product, and returns the number of its elements.
size_t gemm_run(const Gemm *gemm, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
