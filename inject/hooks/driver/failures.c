// Calls that matter only when they fail. They start no session until one does, so a launcher that
// only counts the devices is left alone.
//
// Queries are not here, since the runtime and the libraries use them to test for features, and
// expect errors.
#include "inject/hooks/driver/driver_hook.h"
#include "inject/system/driver.h"

static const char *driver_error_name(int status) {
    bool is_expected = status == CUDA_ERROR_NOT_READY || status == CUDA_ERROR_NOT_FOUND ||
                       status == CUDA_ERROR_DEINITIALIZED ||
                       status == CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE ||
                       status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    return is_expected ? NULL : driver_status_name(status);
}

const Library driver_library = {CUDA_ERROR_NOT_INITIALIZED, driver_error_name};

static void note_failure(Hook *hook, int wrapper, int status) {
    Call call;
    if (hook_enter(&call, hook, wrapper)) {
        hook_leave(&call, status);
    }
}

// clang-format off
#define FAILURE_HOOK(name, suffix, version, params, args)                                          \
    _Static_assert(__builtin_types_compatible_p(PFN_##name##_v##version,                           \
                                                __typeof__(CUresult params) *), #name);            \
    static Hook hook_##name##suffix;                                                               \
    static CUresult hook_##name##suffix##_run(int wrapper, HOOK_UNPACK params) {                   \
        __typeof__(CUresult params) *real = hook_target(&hook_##name##suffix, wrapper);            \
        if (!real) { return driver_library.missing_status; }                                       \
        CUresult status = real args;                                                               \
        if (status != CUDA_SUCCESS) { note_failure(&hook_##name##suffix, wrapper, status); }       \
        return status;                                                                             \
    }                                                                                              \
    HOOK_WRAPPERS_OF(driver_library, CUresult, hook_##name##suffix, #name #suffix, #name, version, \
                     false, params, args)
// clang-format on

// Devices and contexts

FAILURE_HOOK(cuInit, , 2000, (unsigned flags), (flags));
FAILURE_HOOK(cuDeviceGet, , 2000, (CUdevice * device, int ordinal), (device, ordinal));
FAILURE_HOOK(cuDevicePrimaryCtxRetain, , 7000, (CUcontext * context, CUdevice device),
             (context, device));
FAILURE_HOOK(cuCtxSetCurrent, , 4000, (CUcontext context), (context));
FAILURE_HOOK(cuCtxPushCurrent, _v2, 4000, (CUcontext context), (context));
FAILURE_HOOK(cuCtxEnablePeerAccess, , 4000, (CUcontext peer, unsigned flags), (peer, flags));
FAILURE_HOOK(cuCtxCreate, _v2, 3020, (CUcontext * context, unsigned flags, CUdevice device),
             (context, flags, device));
#if CUDA_VERSION >= 12050
FAILURE_HOOK(cuCtxCreate, _v4, 12050,
             (CUcontext * context, CUctxCreateParams *params, unsigned flags, CUdevice device),
             (context, params, flags, device));
#endif

// Streams and events

FAILURE_HOOK(cuStreamCreate, , 2000, (CUstream * stream, unsigned flags), (stream, flags));
FAILURE_HOOK(cuStreamCreateWithPriority, , 5050, (CUstream * stream, unsigned flags, int priority),
             (stream, flags, priority));
FAILURE_HOOK(cuEventCreate, , 2000, (CUevent * event, unsigned flags), (event, flags));

// Memory that no kernel can reach by an address yet

FAILURE_HOOK(cuMemCreate, , 10020,
             (CUmemGenericAllocationHandle * handle, size_t bytes,
              const CUmemAllocationProp *properties, unsigned long long flags),
             (handle, bytes, properties, flags));
FAILURE_HOOK(cuMemMap, , 10020,
             (CUdeviceptr address, size_t bytes, size_t offset, CUmemGenericAllocationHandle handle,
              unsigned long long flags),
             (address, bytes, offset, handle, flags));
FAILURE_HOOK(cuArrayCreate, _v2, 3020, (CUarray * array, const CUDA_ARRAY_DESCRIPTOR *shape),
             (array, shape));
FAILURE_HOOK(cuArray3DCreate, _v2, 3020, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR *shape),
             (array, shape));
