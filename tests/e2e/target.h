// What the end-to-end tests run on, as the variable E2E_TARGET names it.
#ifndef FIRSTNAN_TESTS_E2E_TARGET_H
#define FIRSTNAN_TESTS_E2E_TARGET_H

#include <stdbool.h>

typedef enum {
    TARGET_SIMULATOR, // the default
    TARGET_GPU,
    TARGET_GPU_STATIC // programs linked with nvcc's default static runtime
} Target;

// Ends the process if the variable names no target.
Target target_current(void);

// Asks the machine's own driver for a GPU, and prints its name or why there is none.
bool target_has_gpu(void);

#endif
