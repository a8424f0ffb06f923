// What the other ways of freeing memory must tell the pools.
#ifndef FIRSTNAN_SIM_DRIVER_API_POOL_H
#define FIRSTNAN_SIM_DRIVER_API_POOL_H

#include "tests/sim/driver/core/region.h"

// Stops counting the region against its pool, if it is from one.
void pool_forget(const Region *region);

#endif
