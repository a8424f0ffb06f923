// A re-implementation, from its description, of the work that PaddlePaddle's FLAGS_check_nan_inf
// does for each output tensor. It is the benchmark's baseline, and it is not Paddle.
#ifndef FIRSTNAN_TESTS_BENCHMARK_PER_TENSOR_CHECK_H
#define FIRSTNAN_TESTS_BENCHMARK_PER_TENSOR_CHECK_H

#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    LEVEL_OFF = -1,
    LEVEL_WAITS,    // 0: the host reads each tensor's counts
    LEVEL_CONTINUES // 1: it does not
} CheckLevel;

// `type` is CUDA_R_16F or CUDA_R_32F. At level 0, a NaN or Inf ends the program.
void per_tensor_check(CheckLevel level, const void *data, cudaDataType type, int64_t count,
                      cudaStream_t stream);

// Fills the pool, which a stream that is capturing could not.
void per_tensor_check_prepare(void);

#ifdef __cplusplus
}
#endif

#endif
