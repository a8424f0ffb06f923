// The runtime's entry points, and its errors.
#include "tests/sim/runtime/calls.h"

#include "tests/sim/common/trace.h"

#include <pthread.h>

typedef struct {
    cudaError_t code;
    const char *name;
    const char *text;
} Error;

static const Error errors[] = {
#define SHARED_ERROR(driver_code, code, text) {code, #code, text},
#define RUNTIME_ERROR(code, text) {code, #code, text},
#include "tests/sim/common/errors.def"
};

_Thread_local const Driver *driver;
static _Thread_local cudaError_t last_error;

Status entry_begin(const Driver *flavour, Needs needs) {
    driver = flavour;
    if (needs == NEEDS_NOTHING) {
        return cudaSuccess;
    }
    return needs == NEEDS_CONTEXT ? link_enter_context() : link_open();
}

cudaError_t entry_finish(Status status) {
    if (status != cudaSuccess && status != cudaErrorNotReady) {
        last_error = status;
    }
    return status;
}

static __typeof__(sim_trace_enter) *trace_enter;
static __typeof__(sim_trace_leave) *trace_leave;

static void find_trace(void) {
    trace_enter = link_symbol("sim_trace_enter");
    trace_leave = link_symbol("sim_trace_leave");
}

// To CUPTI, the driver calls that a handler makes are part of the runtime's call.
static bool begin_trace(Needs needs) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool is_traced = needs != NEEDS_NOTHING && pthread_once(&once, find_trace) == 0 && trace_enter;
    if (is_traced) {
        trace_enter();
    }
    return is_traced;
}

#define DEFINE(name, flavour, needs, handler, ...)                                                 \
    EXPORT cudaError_t name(PARAMETERS(__VA_ARGS__)) {                                             \
        Status status = entry_begin(&(flavour), needs);                                            \
        if (status == cudaSuccess) {                                                               \
            bool is_traced = begin_trace(needs);                                                   \
            status = (handler)(ARGUMENTS(__VA_ARGS__));                                            \
            is_traced ? trace_leave(true) : (void)0;                                               \
        }                                                                                          \
        return entry_finish(status);                                                               \
    }
#define CALL(name, ...) DEFINE(name, link_legacy, __VA_ARGS__)
#define STREAM_CALL(name, suffix, ...)                                                             \
    CALL(name, __VA_ARGS__) DEFINE(name##suffix, link_per_thread, __VA_ARGS__)
#define FORWARD(name, needs, target, ...) CALL(name, needs, driver->target, __VA_ARGS__)
#define STREAM_FORWARD(name, suffix, needs, target, ...)                                           \
    STREAM_CALL(name, suffix, needs, driver->target, __VA_ARGS__)
#include "tests/sim/runtime/calls.def"

EXPORT cudaError_t cudaPeekAtLastError(void) {
    return last_error;
}

EXPORT cudaError_t cudaGetLastError(void) {
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

static Error describe(cudaError_t code) {
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].code == code) {
            return errors[i];
        }
    }
    return (Error){code, "unrecognized error code", "unrecognized error code"};
}

EXPORT const char *cudaGetErrorName(cudaError_t error) {
    return describe(error).name;
}

EXPORT const char *cudaGetErrorString(cudaError_t error) {
    return describe(error).text;
}
