// Checks a scalar that a library call has waited for and returned to the host.
#ifndef FIRSTNAN_INJECT_OBSERVE_HOST_RESULTS_H
#define FIRSTNAN_INJECT_OBSERVE_HOST_RESULTS_H

#include "inject/program/op.h"

// The op's output, if it has one, is one element at a host address. That address is changed.
void observe_host_result(Op *op, CUstream stream);

#endif
