// Runs every block of a launch.
#ifndef FIRSTNAN_SIM_PTX_GRID_H
#define FIRSTNAN_SIM_PTX_GRID_H

#include "tests/sim/ptx/machine/machine.h"

// Needs the launch's kernel, request and memory, and raises its failure on any fault.
void grid_run(Launch *launch);

#endif
