// Maps PTX's thousands of virtual registers on to the few rows that are needed at once.
#ifndef FIRSTNAN_SIM_PTX_REGISTERS_H
#define FIRSTNAN_SIM_PTX_REGISTERS_H

#include "tests/sim/ptx/lower/graph.h"

void registers_allocate(Builder *builder, const Graph *graph);

#endif
