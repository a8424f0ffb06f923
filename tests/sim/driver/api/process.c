// The driver's life in a process, from cuInit to exit or fork, and the calls that need no cuInit.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/settings.h"
#include "tests/sim/driver/core/stats.h"

#include <stdlib.h>

typedef struct {
    CUresult code;
    const char *name;
    const char *text;
} Error;

static const Error errors[] = {
#define SHARED_ERROR(code, runtime_code, text) {code, #code, text},
#define RUNTIME_ERROR(code, text)
#include "tests/sim/common/errors.def"
};

// Work that nothing has waited for is lost, as on a GPU.
static void shut_down(void) {
    gate_lock();
    if (gate_phase == DRIVER_RUNNING) {
        gate_phase = DRIVER_SHUT_DOWN;
        if (settings.stats_path) {
            stats_write(settings.stats_path);
        }
    }
    gate_unlock();
}

static void disown_in_child(void) {
    gate_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; // another thread may have held it
    gate_phase = DRIVER_FORKED;
}

static CUresult start(void) {
    if (!settings_read()) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (settings.device_count == 0) {
        return CUDA_ERROR_NO_DEVICE;
    }
    atexit(shut_down);
    pthread_atfork(NULL, NULL, disown_in_child);
    gate_phase = DRIVER_RUNNING;
    return CUDA_SUCCESS;
}

CUresult process_init(unsigned flags) {
    static CUresult outcome;
    if (flags) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (gate_phase == DRIVER_COLD && outcome == CUDA_SUCCESS) {
        outcome = start();
    }
    if (gate_phase == DRIVER_FORKED) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    return gate_phase == DRIVER_SHUT_DOWN ? CUDA_ERROR_DEINITIALIZED : outcome;
}

CUresult process_driver_version(int *version) {
    return ANSWER(version, settings_driver_version());
}

static Error describe(CUresult code) {
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].code == code) {
            return errors[i];
        }
    }
    return (Error){0};
}

CUresult process_error_name(CUresult code, const char **name) {
    TRY(ANSWER(name, describe(code).name));
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult process_error_string(CUresult code, const char **text) {
    TRY(ANSWER(text, describe(code).text));
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult process_export_table(const void **table, const CUuuid *id UNUSED) {
    sim_complain("private driver tables are not simulated. NVRTC works without them, but NVIDIA's "
                 "runtime and math libraries do not: link with -cudart shared, and give "
                 "LD_LIBRARY_PATH an absolute path");
    ANSWER_IF_ASKED(table, NULL);
    return CUDA_ERROR_NOT_SUPPORTED;
}

// Without a profiler attached, starting and stopping one does nothing on a GPU either.
CUresult process_no_profiler(void) {
    return CUDA_SUCCESS;
}
