// Rows for the driver API. Each is checked at compile time against the typedef that NVIDIA
// publishes for its name and version.
#ifndef FIRSTNAN_INJECT_HOOKS_DRIVER_DRIVER_HOOK_H
#define FIRSTNAN_INJECT_HOOKS_DRIVER_DRIVER_HOOK_H

#include "inject/hooks/hook.h"
#include "inject/system/newer_calls.h"

extern const Library driver_library;

#define DRIVER_ROW(id, Published, symbol, name, version, per_thread, params, args, before, after)  \
    _Static_assert(__builtin_types_compatible_p(Published, __typeof__(CUresult params) *),         \
                   symbol);                                                                        \
    HOOK(driver_library, CUresult, id, symbol, name, version, per_thread, params, args, before,    \
         after)

// DRIVER_HOOK(cuMemFree, _v2, 3020, ...) hooks the symbol cuMemFree_v2.
#define DRIVER_HOOK(name, suffix, version, params, args, before, after)                            \
    DRIVER_ROW(hook_##name##suffix, PFN_##name##_v##version, #name #suffix, #name, version, false, \
               params, args, before, after)

// Hooks the same symbol, and also its form for per-thread default streams, which ends in _ptsz or
// _ptds.
#define STREAM_HOOKS(name, suffix, version, form, form_version, params, args, before, after)       \
    DRIVER_ROW(hook_##name##suffix, PFN_##name##_v##version, #name #suffix, #name, version, false, \
               params, args, before, after);                                                       \
    DRIVER_ROW(hook_##name##suffix##form, PFN_##name##_v##form_version##form, #name #suffix #form, \
               #name, form_version, true, params, args, before, after)

static inline Extent extent_at(uint64_t address, size_t bytes) {
    return (Extent){address, address + bytes};
}

#endif
