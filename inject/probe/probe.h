// The probe method checks a kernel by running its twin in its place: the same PTX, recompiled with
// a test on each load and store. The twin adds what it sees to a tally in device memory, and a
// flush later moves a batch of tallies to their records.
//
// modules.h finds a kernel's PTX, recipes.h has ptx/ rewrite it, and twins.h loads the result.
#ifndef FIRSTNAN_INJECT_PROBE_PROBE_H
#define FIRSTNAN_INJECT_PROBE_PROBE_H

#include "inject/probe/twins.h"
#include "inject/queue/method.h"

extern const CheckMethod probe_method;

enum {
    TWIN_MAX_PARAMS = 128
};

#define TWIN_DOES_NOT_FIT "its twin needs more resources than the launch leaves it"

// A launch of a twin. It takes its original's arguments, and then a ProbeArgument.
typedef struct {
    TwinChoice choice;
    CUfunction function; // the plain twin or the detailed one
    unsigned shared_bytes;
    void *arguments[TWIN_MAX_PARAMS + 1];
    ProbeArgument probe;
} TwinLaunch;

// False, with the reason in its `choice`, if the launch cannot be probed. A `ban` that is not NULL
// is such a reason for any kernel that stores floats.
bool probe_accept(TwinLaunch *twin, const KernelLaunch *launch, Context *context, const char *ban);

// Adds what the description depends on, beyond the kernel and its arguments.
void probe_add_to_key(OpKey *key, const TwinLaunch *twin);
void probe_describe(Op *op, MethodData *data, const TwinLaunch *twin, const Kernel *kernel);

// Tells an op that another method has described why it was not probed.
void probe_explain_refusal(Op *op, const TwinChoice *choice);

// Tells the twin where to write, and takes the detailed one if this call deserves a closer look.
// The check has begun, and has a `pending`.
void probe_aim(TwinLaunch *twin, const KernelLaunch *launch, Check *check);

// After the driver has refused the launch. False unless the plain twin is left to try.
bool probe_try_plain_twin(TwinLaunch *twin, Check *check);

#endif
