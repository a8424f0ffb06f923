// Special registers, such as %tid.x.
#ifndef FIRSTNAN_SIM_PTX_SPECIAL_H
#define FIRSTNAN_SIM_PTX_SPECIAL_H

#include "tests/sim/ptx/machine/code.h"

// Makes `op` read the register into its first output. False when there is no such register.
bool special_decode(Text name, Text suffix, Instruction *op);

#endif
