// Address ranges from cuMemAddressReserve.
#ifndef FIRSTNAN_SIM_DRIVER_API_VIRTUAL_H
#define FIRSTNAN_SIM_DRIVER_API_VIRTUAL_H

#include "tests/sim/driver/core/handle.h"

typedef struct {
    Handle handle;
    uint64_t address;
    uint64_t size;
} Reservation;

// The one that holds the whole range, or NULL.
Reservation *virtual_reservation(uint64_t address, uint64_t size);

#endif
