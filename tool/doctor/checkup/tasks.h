// The tasks of the doctor's CUDA program, and what they share.
#ifndef FIRSTNAN_TOOL_DOCTOR_CHECKUP_TASKS_H
#define FIRSTNAN_TOOL_DOCTOR_CHECKUP_TASKS_H

#include <stdbool.h>

#include "tool/doctor/checkup.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CALLS = 3,
    ELEMENTS = 40,        // the last warp is partial
    INPUTS = ELEMENTS + 1 // a GEMM's second matrix is the last
};

__attribute__((format(printf, 2, 3), noreturn)) void give_up(int status, const char *format, ...);

// The inputs are ones, but for `planted` in the bad call. So the results must be ones, but for a
// NaN in that place.
void make_inputs(float values[INPUTS], int call, float planted);
void check_results(const float values[ELEMENTS], int call);

void describe(void);

// With `is_captured`, the call is captured once, and its graph is launched in its place.
void plant_in_module(bool is_captured);
void plant_in_library(bool is_captured);
void plant_in_gemm(bool is_captured);
void plant_through_runtime(bool is_captured);

#ifdef __cplusplus
}
#endif

#endif
