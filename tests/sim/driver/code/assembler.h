// Puts PTX through the real ptxas, as a driver's JIT compiler would.
#ifndef FIRSTNAN_SIM_DRIVER_CODE_ASSEMBLER_H
#define FIRSTNAN_SIM_DRIVER_CODE_ASSEMBLER_H

#include "tests/sim/common/driver_api.h"
#include "tests/sim/driver/code/blob.h"

#include <stdbool.h>

typedef struct {
    unsigned max_registers; // 0 for no limit
    unsigned optimization;  // from 0 to 4
    bool debug;
    char *error_log; // or NULL
    size_t error_log_size;
} JitOptions;

CUresult assembler_run(const char *ptx, const JitOptions *options, Blob *cubin);

#endif
