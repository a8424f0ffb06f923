// A module's variables are memory that a kernel can be given, and its unloading frees the handles
// of its kernels.
#include "inject/hooks/driver_hook.h"

// The program need not ask for the size, so the hook asks again.
#define VARIABLE_HOOK(name, suffix, version, Owner)                                                \
    static void found_by_##name(const Call *call, Owner owner, const char *variable) {             \
        CUdeviceptr address;                                                                       \
        size_t bytes;                                                                              \
        if (((PFN_##name##_v##version)call->target)(&address, &bytes, owner, variable) == 0) {     \
            observe_device_allocation(extent_at(address, bytes), CU_STREAM_LEGACY, owner);         \
        }                                                                                          \
    }                                                                                              \
    DRIVER_ROW(hook_##name, PFN_##name##_v##version, #name #suffix, #name, version, false,         \
               (CUdeviceptr * address, size_t * bytes, Owner owner, const char *variable),         \
               (address, bytes, owner, variable), NOTHING,                                         \
               OUTERMOST(found_by_##name(&call, owner, variable)))

VARIABLE_HOOK(cuModuleGetGlobal, _v2, 3020, CUmodule);
VARIABLE_HOOK(cuLibraryGetGlobal, , 12000, CUlibrary);
VARIABLE_HOOK(cuLibraryGetManaged, , 12000, CUlibrary);

DRIVER_HOOK(cuModuleUnload, , 2000, (CUmodule module), (module), observe_unloading(module),
            NOTHING);
DRIVER_HOOK(cuLibraryUnload, , 12000, (CUlibrary library), (library), observe_unloading(library),
            NOTHING);
