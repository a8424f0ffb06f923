// Loads firstnan's scan, relay and flush kernels. If their machine code does not fit the GPU or the
// driver, they are compiled from PTX.
#ifndef FIRSTNAN_INJECT_QUEUE_OWN_KERNELS_H
#define FIRSTNAN_INJECT_QUEUE_OWN_KERNELS_H

#include "inject/queue/contexts.h"

// The context must be current. Returns NULL, or the reason for a failure, which lives as long as
// the process.
const char *own_kernels_load(Context *context);

#endif
