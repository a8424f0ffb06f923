// The third route to a hook: cuGetProcAddress. The driver answers first, and its answer is
// wrapped only when it is known to have a hook's signature. The runtime asks before cuInit, and
// perhaps never goes on to use CUDA, so this starts no session.
#include <string.h>

#include "inject/hooks/driver/driver_hook.h"
#include "inject/hooks/unknown_calls.h"
#include "inject/system/log.h"

// The real cuGetProcAddress, in one of its two forms.
typedef struct {
    PFN_cuGetProcAddress_v11030 four_arguments;
    PFN_cuGetProcAddress_v12000 five_arguments;
} Resolver;

static void *resolve(Resolver resolver, const Hook *hook) {
    void *function = NULL;
    CUdriverProcAddressQueryResult result;
    cuuint64_t flags = hook->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                        : CU_GET_PROC_ADDRESS_LEGACY_STREAM;
    CUresult status =
        resolver.five_arguments
            ? resolver.five_arguments(hook->name, &function, hook->version, flags, &result)
            : resolver.four_arguments(hook->name, &function, hook->version, flags);
    return status == CUDA_SUCCESS ? function : NULL;
}

static bool is_named(const Hook *hook, const char *name) {
    return hook->library == &driver_library && strcmp(hook->name, name) == 0;
}

// Of two rows for which the driver gives one function, the later is for a driver newer than this
// one, or for a default stream that this call does not use.
static bool fits_better(const Hook *hook, const Hook *best, bool per_thread) {
    if (!best || hook->per_thread == best->per_thread) {
        return !best || hook->version < best->version;
    }
    return hook->per_thread == per_thread;
}

// A request at any version but a row's own, such as a later toolkit's, matches the row only if
// the driver gives the same function for both. A new signature is therefore never wrapped.
static Hook *find_row(Resolver resolver, const char *name, const void *function, int version,
                      bool per_thread) {
    FOR_EACH_HOOK (each) {
        if (is_named(*each, name) && (*each)->version == version &&
            (*each)->per_thread == per_thread) {
            return *each;
        }
    }
    Hook *best = NULL;
    FOR_EACH_HOOK (each) {
        if (is_named(*each, name) && fits_better(*each, best, per_thread) &&
            resolve(resolver, *each) == function) {
            best = *each;
        }
    }
    return best;
}

static void *intercept(Resolver resolver, const char *name, void *function, int version,
                       cuuint64_t flags) {
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    Hook *hook = find_row(resolver, name, function, version, per_thread);
    log_debug("cuGetProcAddress(%s, %d, %d): %s", name, version, (int)flags,
              hook ? hook->symbol : "no hook");
    return hook ? hook_wrap(hook, function) : unknown_call_wrap_if_risky(name, function);
}

static Hook four_arguments, five_arguments;

static CUresult get_address(Hook *hook, int wrapper, const char *name, void **function, int version,
                            cuuint64_t flags, CUdriverProcAddressQueryResult *result) {
    void *target = hook_target(hook, wrapper);
    if (!target) {
        return driver_library.missing_status;
    }
    Resolver resolver = {0};
    CUresult status;
    if (hook == &five_arguments) {
        resolver.five_arguments = (PFN_cuGetProcAddress_v12000)target;
        status = resolver.five_arguments(name, function, version, flags, result);
    } else {
        resolver.four_arguments = (PFN_cuGetProcAddress_v11030)target;
        status = resolver.four_arguments(name, function, version, flags);
    }
    if (status == CUDA_SUCCESS && name && function && *function) {
        *function = intercept(resolver, name, *function, version, flags);
    } else if (name && *name) {
        log_debug("cuGetProcAddress(%s, %d, %d): the driver has none", name, version, (int)flags);
    }
    return status;
}

static CUresult four_arguments_run(int wrapper, const char *name, void **function, int version,
                                   cuuint64_t flags) {
    return get_address(&four_arguments, wrapper, name, function, version, flags, NULL);
}

static CUresult five_arguments_run(int wrapper, const char *name, void **function, int version,
                                   cuuint64_t flags, CUdriverProcAddressQueryResult *result) {
    return get_address(&five_arguments, wrapper, name, function, version, flags, result);
}

HOOK_WRAPPERS_OF(driver_library, CUresult, four_arguments, "cuGetProcAddress", "cuGetProcAddress",
                 11030, false, (const char *name, void **function, int version, cuuint64_t flags),
                 (name, function, version, flags));

HOOK_WRAPPERS_OF(driver_library, CUresult, five_arguments, "cuGetProcAddress_v2",
                 "cuGetProcAddress", 12000, false,
                 (const char *name, void **function, int version, cuuint64_t flags,
                  CUdriverProcAddressQueryResult *result),
                 (name, function, version, flags, result));
