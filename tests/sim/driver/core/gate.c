// The driver's lock and the state of the call in progress.
#include "tests/sim/driver/core/gate.h"

#include "tests/sim/common/support.h"

#include <time.h>

pthread_mutex_t gate_mutex = PTHREAD_MUTEX_INITIALIZER;
DriverPhase gate_phase;
_Thread_local Call gate_call;

void gate_lock(void) {
    pthread_mutex_lock(&gate_mutex);
}

void gate_unlock(void) {
    pthread_mutex_unlock(&gate_mutex);
}

uint64_t gate_thread(void) {
    static uint64_t threads;
    static _Thread_local uint64_t number;
    if (!number) {
        number = ++threads;
    }
    return number;
}

int64_t gate_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

CUresult gate_unsupported(const char *feature) {
    sim_complain("%s: %s is not simulated", gate_call.name, feature);
    return CUDA_ERROR_NOT_SUPPORTED;
}
