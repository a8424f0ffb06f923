// A launch's scalar arguments, as evidence. They are kept as they come, and decoded only for a
// finding.
#ifndef FIRSTNAN_INJECT_PROGRAM_SCALARS_H
#define FIRSTNAN_INJECT_PROGRAM_SCALARS_H

#include "inject/program/kernels.h"
#include "inject/program/op.h"

// Gives a word to each of the kernel's `scalars`. False if the launch lacks one.
bool scalars_read(ScalarWords *scalars, const Kernel *kernel, Arguments arguments);

void scalars_add(Op *op, const Kernel *kernel, Arguments arguments);

// Gives how many.
size_t scalars_decode(OpArgument *decoded, const Kernel *kernel, const ScalarWords *scalars);

#endif
