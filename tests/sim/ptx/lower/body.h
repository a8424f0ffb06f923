// Reads a function's parameters and body into a builder.
#ifndef FIRSTNAN_SIM_PTX_BODY_H
#define FIRSTNAN_SIM_PTX_BODY_H

#include "tests/sim/ptx/decode/builder.h"

// Leaves instructions whose jumps are resolved, and whose registers are still virtual.
void body_parse(Builder *builder);

#endif
