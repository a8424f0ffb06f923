// Loads a library's code into a context at its first use there.
#ifndef FIRSTNAN_SIM_DRIVER_API_LOADER_H
#define FIRSTNAN_SIM_DRIVER_API_LOADER_H

#include "tests/sim/driver/code/module.h"

// Takes a CUfunction, which must be this context's, or a CUkernel. May drop the driver's lock.
CUresult loader_resolve(const void *handle, Context *context, Function **function);

#endif
