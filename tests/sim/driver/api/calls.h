// Declares the handler of every call in calls.def. A handler runs with the driver's lock held, once
// what its row needs has been checked.
#ifndef FIRSTNAN_SIM_DRIVER_API_CALLS_H
#define FIRSTNAN_SIM_DRIVER_API_CALLS_H

#include "tests/sim/common/signature.h"
#include "tests/sim/common/support.h"
#include "tests/sim/driver/core/gate.h"

// Each includes the ones before it.
typedef enum {
    NEEDS_NOTHING,
    NEEDS_DRIVER,    // initialised, not shut down or forked, and not called from a host function
    NEEDS_CONTEXT,   // current, alive and without a fault
    NEEDS_NO_CAPTURE // the call is one that NVIDIA terms potentially unsafe
} Needs;

#define CALL(name, abi, version, needs, handler, ...) CUresult handler(PARAMETERS(__VA_ARGS__));
#define STREAM_CALL(name, abi, version, suffix, suffix_version, needs, handler, ...)               \
    CUresult handler(PARAMETERS(__VA_ARGS__));
#include "tests/sim/driver/api/calls.def"
#undef CALL
#undef STREAM_CALL

#endif
