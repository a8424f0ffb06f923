// The driver's entry points, and cuGetProcAddress, which hands out the very same functions.
#include "tests/sim/common/trace.h"
#include "tests/sim/common/unsupported.h"
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/settings.h"
#include "tests/sim/driver/work/capture.h"

#include <string.h>

typedef struct {
    const char *name;
    int version;
    bool per_thread;
    void *function;
} EntryPoint;

static CUresult check_needs(Needs needs) {
    if (needs == NEEDS_NOTHING) {
        return CUDA_SUCCESS;
    }
    if (gate_phase != DRIVER_RUNNING) {
        return gate_phase == DRIVER_SHUT_DOWN ? CUDA_ERROR_DEINITIALIZED
                                              : CUDA_ERROR_NOT_INITIALIZED;
    }
    if (gate_call.in_callback) {
        sim_complain("%s was called from a stream's host function", gate_call.name);
        return CUDA_ERROR_NOT_PERMITTED;
    }
    if (needs >= NEEDS_CONTEXT) {
        TRY(context_check(context_current()));
    }
    return needs == NEEDS_NO_CAPTURE ? capture_check_unsafe_call() : CUDA_SUCCESS;
}

static CUresult enter(const char *name, bool per_thread, Needs needs) {
    sim_trace_enter();
    gate_lock();
    gate_call.name = name;
    gate_call.per_thread = per_thread;
    return check_needs(needs);
}

// The C name differs from the symbol, because cuda.h makes macros of many of the symbols.
#define DEFINE(function, symbol, Typedef, per_thread, needs, handler, ...)                         \
    EXPORT CUresult function(PARAMETERS(__VA_ARGS__)) __asm__(symbol);                             \
    _Static_assert(SAME_TYPE(Typedef, __typeof__(&(function))), symbol " is not " #Typedef);       \
    CUresult function(PARAMETERS(__VA_ARGS__)) {                                                   \
        CUresult result = enter(symbol, per_thread, needs);                                        \
        if (result == CUDA_SUCCESS) {                                                              \
            result = handler(ARGUMENTS(__VA_ARGS__));                                              \
        }                                                                                          \
        gate_unlock();                                                                             \
        sim_trace_leave(false);                                                                    \
        return result;                                                                             \
    }
#define CALL(name, abi, version, ...)                                                              \
    DEFINE(export_##name##abi, #name #abi, PFN_##name##_v##version, false, __VA_ARGS__)
#define STREAM_CALL(name, abi, version, suffix, suffix_version, ...)                               \
    DEFINE(export_##name##abi, #name #abi, PFN_##name##_v##version, false, __VA_ARGS__)            \
    DEFINE(export_##name##abi##suffix, #name #abi #suffix, PFN_##name##_v##suffix_version##suffix, \
           true, __VA_ARGS__)
#include "tests/sim/driver/api/calls.def"
#undef CALL
#undef STREAM_CALL

static const EntryPoint entry_points[] = {
#define CALL(name, abi, version, ...) {#name, version, false, export_##name##abi},
#define STREAM_CALL(name, abi, version, suffix, suffix_version, ...)                               \
    {#name, version, false, export_##name##abi},                                                   \
        {#name, suffix_version, true, export_##name##abi##suffix},
#include "tests/sim/driver/api/calls.def"
};

static bool is_better(const EntryPoint *entry, const EntryPoint *best) {
    if (!best) {
        return true;
    }
    return entry->per_thread == best->per_thread ? entry->version > best->version
                                                 : entry->per_thread;
}

static CUdriverProcAddressQueryResult look_up(const char *name, int version, bool per_thread,
                                              void **function) {
    const EntryPoint *best = NULL;
    bool known = false;
    bool is_present = false; // in a driver of this version
    for (const EntryPoint *entry = entry_points; entry < entry_points + COUNT_OF(entry_points);
         entry++) {
        if (strcmp(entry->name, name) != 0) {
            continue;
        }
        known = true;
        is_present |= entry->version <= settings_driver_version();
        if (entry->version <= version && (per_thread || !entry->per_thread) &&
            is_better(entry, best)) {
            best = entry;
        }
    }
    if (known && !is_present) {
        *function = NULL;
        return CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    }
    if (known) {
        *function = best ? best->function : NULL;
        return best ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    }
    // Only base names may be asked for, and those have no suffix.
    *function = strchr(name, '_') ? NULL : unsupported_find(name);
    return *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

CUresult entry_find_with_status(const char *name, void **function, int version, cuuint64_t flags,
                                CUdriverProcAddressQueryResult *status) {
    if (!name || !function || version > settings_driver_version() ||
        flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    CUdriverProcAddressQueryResult outcome =
        look_up(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, function);
    ANSWER_IF_ASKED(status, outcome);
    return CUDA_SUCCESS;
}

// With no status to give, the older form reports a missing symbol as an error.
CUresult entry_find(const char *name, void **function, int version, cuuint64_t flags) {
    TRY(entry_find_with_status(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
