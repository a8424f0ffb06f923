// Trains a GPT-2 model in bf16 on generated text. A process has one model, and a failure ends it.
#ifndef FIRSTNAN_TESTS_BENCHMARK_GPT2_MODEL_H
#define FIRSTNAN_TESTS_BENCHMARK_GPT2_MODEL_H

#include "tests/benchmark/gpt2/shape.h"
#include "tests/benchmark/per_tensor_check.h"

#ifdef __cplusplus
extern "C" {
#endif

// These are device addresses. The first two hold bf16, in the order of shape.h.
typedef struct {
    const void *weights, *gradients;
    const int *tokens, *targets;
} ModelArrays;

// Returns the device memory that model_create would take.
size_t model_bytes(const Shape *wanted);

// Each op's outputs will go through the per-tensor checker at that level.
ModelArrays model_create(const Shape *wanted, CheckLevel wanted_level);

// Takes a new batch through the forward and backward passes, and returns its loss.
float model_find_gradients(void);

void model_update(void);

#ifdef __cplusplus
}
#endif

#endif
