// Describes a launch by its twin's operands, and gives the twin its arguments.
#ifndef FIRSTNAN_INJECT_PROBES_PROBED_OP_H
#define FIRSTNAN_INJECT_PROBES_PROBED_OP_H

#include "inject/op.h"
#include "inject/probes/twins.h"
#include "inject/program/kernels.h"

enum {
    TWIN_MAX_PARAMS = 128
};

typedef struct {
    void *each[TWIN_MAX_PARAMS + 1];
    ProbeArgument probe; // all but its desk and variables are for the check to fill in
} TwinArguments;

// Gives the reason when this launch cannot be probed after all.
const char *twin_arguments_set(TwinArguments *twin_arguments, const Kernel *kernel,
                               Arguments arguments, StandIn stand_in);

void probed_op(Op *op, TwinArguments *twin_arguments, const Kernel *kernel, const Recipe *recipe);

#define TWIN_DOES_NOT_FIT "its twin needs more resources than the launch leaves it"

// Tells an inferred op why it was not probed, if it was to be.
void probed_op_fall_back(Op *op, const char *refusal, bool is_in_doubt);

#endif
