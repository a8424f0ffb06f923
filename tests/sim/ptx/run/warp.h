// Runs one warp for a while.
#ifndef FIRSTNAN_SIM_PTX_WARP_H
#define FIRSTNAN_SIM_PTX_WARP_H

#include "tests/sim/ptx/machine/machine.h"

// In rising order of how much a turn achieved.
typedef enum {
    TURN_IDLE,   // every lane waits or has exited
    TURN_POLLED, // it seems to be spinning on memory
    TURN_WORKED
} Turn;

Turn warp_take_turn(Warp *warp);

#endif
