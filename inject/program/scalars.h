// A launch's scalar arguments, as evidence for a finding.
#ifndef FIRSTNAN_INJECT_PROGRAM_SCALARS_H
#define FIRSTNAN_INJECT_PROGRAM_SCALARS_H

#include "inject/op.h"
#include "inject/program/kernels.h"

// Adds those that the signature calls one float or one integer.
void scalars_add(Op *op, const Kernel *kernel, Arguments arguments);

#endif
