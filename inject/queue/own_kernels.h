// Loads the scan, relay and flush kernels, on a GPU or a driver that their machine code may not
// fit.
#ifndef FIRSTNAN_INJECT_QUEUE_OWN_KERNELS_H
#define FIRSTNAN_INJECT_QUEUE_OWN_KERNELS_H

#include "inject/queue/contexts.h"

// The context is current. Gives NULL, or why it failed, which lives as long as the process.
const char *own_kernels_load(Context *context);

#endif
