// The benchmark's baselines, which check each output tensor after its op. Levels 0 and 1 are
// re-implementations, from its description, of PaddlePaddle's FLAGS_check_nan_inf, and are not
// Paddle.
#ifndef FIRSTNAN_TESTS_BENCHMARK_PER_TENSOR_CHECK_H
#define FIRSTNAN_TESTS_BENCHMARK_PER_TENSOR_CHECK_H

#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    LEVEL_OFF,
    LEVEL_WAITS,     // At level 0 the host reads each tensor's counts.
    LEVEL_CONTINUES, // At level 1 it does not.
    LEVEL_VECTORISED // One launch with 16-byte loads looks for NaN and Inf, and gathers no figures.
} CheckLevel;

// The names are off, 0, 1 and vectorised. Any other ends the program.
CheckLevel per_tensor_check_level(const char *name);

// Allocates what the checks need, which a stream that is capturing could not.
void per_tensor_check_prepare(CheckLevel level);

// `type` is CUDA_R_16F, CUDA_R_16BF or CUDA_R_32F, and `data` is aligned to 16 bytes. At level 0, a
// NaN or Inf ends the program.
void per_tensor_check(CheckLevel level, const void *data, cudaDataType type, int64_t count,
                      cudaStream_t stream);

// Waits for the device, and ends the program if any check found a NaN or Inf.
void per_tensor_check_finish(void);

#ifdef __cplusplus
}
#endif

#endif
