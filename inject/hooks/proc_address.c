// The third route to a hook: cuGetProcAddress. The driver answers first, and its answer is
// wrapped only when it is known to have a hook's signature. The runtime asks before cuInit, and
// perhaps never goes on to use CUDA, so this starts no session.
#include <string.h>

#include "inject/hooks/driver_hook.h"
#include "inject/session.h"
#include "inject/system/driver.h"

static const char *driver_error_name(int status) {
    bool routine = status == CUDA_ERROR_NOT_READY || status == CUDA_ERROR_NOT_FOUND ||
                   status == CUDA_ERROR_DEINITIALIZED ||
                   status == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE ||
                   status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    return routine ? NULL : driver_status_name(status);
}

const Library driver_library = {{DRIVER_SONAME}, CUDA_ERROR_NOT_INITIALIZED, driver_error_name};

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

// Other calls that slip past cost coverage, which shows. An unseen launch would not.
static bool can_hide_launches(const char *name) {
    return (strstr(name, "Launch") && !strstr(name, "HostFunc")) || strstr(name, "ProcAddress");
}

static bool can_edit_graphs(const char *name) {
    return strstr(name, "NodeSetEnabled") ||
           (strstr(name, "cuGraphExec") && (strstr(name, "Set") || strstr(name, "Update")));
}

// A request at any version but a row's own, such as a later toolkit's, matches the row only if
// the driver gives the same function for both. A new signature is therefore never wrapped.
static void *intercept(Resolver resolver, const char *name, void *function, int version,
                       cuuint64_t flags) {
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    Hook *named = NULL;
    Hook *same = NULL;
    FOR_EACH_HOOK (each) {
        Hook *hook = *each;
        if (hook->library != &driver_library || strcmp(hook->name, name) != 0) {
            continue;
        }
        if (hook->version == version && hook->per_thread == per_thread) {
            return hook_wrap(hook, function);
        }
        named = hook;
    }
    FOR_EACH_HOOK (each) {
        Hook *hook = *each;
        if (named && hook->library == &driver_library && strcmp(hook->name, name) == 0 &&
            (!same || hook->per_thread == per_thread) && resolve(resolver, hook) == function) {
            same = hook;
        }
    }
    if (named && !same && can_hide_launches(name)) {
        session_note_blind_spot(named->name);
    }
    if (!same && can_edit_graphs(name)) {
        executables_distrust();
    }
    return same ? hook_wrap(same, function) : function;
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
