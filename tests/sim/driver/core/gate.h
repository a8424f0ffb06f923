// The driver's one lock, and what it knows of the call in progress. All of the driver's state is
// guarded by this lock, which is dropped only to wait, to run work and to call the program back.
#ifndef FIRSTNAN_SIM_DRIVER_CORE_GATE_H
#define FIRSTNAN_SIM_DRIVER_CORE_GATE_H

#include "tests/sim/common/driver_api.h"
#include "tests/sim/common/support.h"

#include <pthread.h>
#include <stdbool.h>

typedef enum {
    DRIVER_COLD,
    DRIVER_RUNNING,
    DRIVER_SHUT_DOWN,
    DRIVER_FORKED
} DriverPhase;

typedef struct {
    const char *name;
    bool per_thread;  // it came through a _ptsz or _ptds entry point
    bool in_callback; // the thread is running a host function for a stream
} Call;

extern pthread_mutex_t gate_mutex;
extern DriverPhase gate_phase;
extern _Thread_local Call gate_call;

void gate_lock(void);
void gate_unlock(void);

// A number for the calling thread that, unlike a pthread_t, is never reused.
uint64_t gate_thread(void);
int64_t gate_nanoseconds(void);

// Says that the present call asked for a feature that the simulator lacks.
CUresult gate_unsupported(const char *feature);

// Stores a call's result where the program asked for it.
#define ANSWER(where, value)                                                                       \
    ((where) ? (*(where) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)
#define ANSWER_IF_ASKED(where, value) ((void)ANSWER(where, value))

#endif
