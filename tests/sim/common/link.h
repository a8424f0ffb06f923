// How a stand-in library reaches the driver. Each has its own copy of this, just as each of
// NVIDIA's libraries embeds its own runtime, so a preload sees every one of them resolve its table.
#ifndef FIRSTNAN_SIM_COMMON_LINK_H
#define FIRSTNAN_SIM_COMMON_LINK_H

#include "tests/sim/common/driver_api.h"

#include <stdbool.h>

typedef struct {
    PFN_cuGetProcAddress_v12000 cuGetProcAddress;
#define REQUEST(name, version) PFN_##name##_v##version name;
#define STREAM_REQUEST(name, version, per_thread_version) PFN_##name##_v##version name;
#define SPARE_REQUEST(name, version, flags)
#include "tests/sim/common/requests.def"
#undef REQUEST
#undef STREAM_REQUEST
#undef SPARE_REQUEST
} Driver;

// The table for each meaning of stream 0. They are filled by link_open.
extern Driver link_legacy, link_per_thread;

// Loads and initialises the driver, once.
CUresult link_open(void);
// The device of the thread's context, or else the first. The link is open.
CUdevice link_device(void);
// Opens the link, and gives the thread the primary context unless it has a live one already.
CUresult link_enter_context(void);

// Looks a name up with dlsym, on a link that is open.
void *link_symbol(const char *name);

#endif
