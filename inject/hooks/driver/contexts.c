// The calls that end a context, and with it firstnan's kernel and memory there.
#include "inject/hooks/driver/driver_hook.h"

// The header keeps the older versions' typedefs to itself. The signatures are the same.
#define PFN_cuCtxDestroy_v2000 PFN_cuCtxDestroy_v4000
#define PFN_cuDevicePrimaryCtxReset_v7000 PFN_cuDevicePrimaryCtxReset_v11000
#define PFN_cuDevicePrimaryCtxRelease_v7000 PFN_cuDevicePrimaryCtxRelease_v11000

DRIVER_HOOK(cuCtxDestroy, , 2000, (CUcontext context), (context), observe_context_ending(context),
            observe_context_ended(context));
DRIVER_HOOK(cuCtxDestroy, _v2, 4000, (CUcontext context), (context),
            observe_context_ending(context), observe_context_ended(context));

DRIVER_HOOK(cuDevicePrimaryCtxReset, , 7000, (CUdevice device), (device),
            observe_reset_begin(device), observe_reset_end(device));
DRIVER_HOOK(cuDevicePrimaryCtxReset, _v2, 11000, (CUdevice device), (device),
            observe_reset_begin(device), observe_reset_end(device));

DRIVER_HOOK(cuDevicePrimaryCtxRelease, , 7000, (CUdevice device), (device), NOTHING,
            observe_primary_release(device));
DRIVER_HOOK(cuDevicePrimaryCtxRelease, _v2, 11000, (CUdevice device), (device), NOTHING,
            observe_primary_release(device));
