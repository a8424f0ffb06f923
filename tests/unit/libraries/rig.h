// Takes the place of everything around the hooks of the math libraries. A call through a hook then
// reaches a function that only succeeds, and leaves the op that the hook made of it.
#ifndef FIRSTNAN_TESTS_UNIT_LIBRARIES_RIG_H
#define FIRSTNAN_TESTS_UNIT_LIBRARIES_RIG_H

#include <criterion/criterion.h>

#include "inject/hooks/hook.h"
#include "inject/hooks/libraries/data_types.h"

typedef struct {
    void *target;     // the real function, if not the one that only succeeds
    int pointer_mode; // cuBLAS's
    bool allows_tf32;
    Op op;
    OpKey key; // it matches nothing if the hook gave none
    bool returned_to_host;
} Rig;

extern Rig rig;

// Loads one of NVIDIA's own libraries, whose descriptors work without a driver. The hooks then ask
// it about them.
void rig_load(const char *library);
void *rig_find(const char *symbol);
#define NVIDIA(function) ((__typeof__(function) *)rig_find(#function))

// An address that the host must not read.
void *on_device(uintptr_t address);

// The op's tensors, as in "A f32 1000 2x3/4 *5+20; x f32 2000 3": the address, the rows and
// columns, the leading dimension unless it is dense, and the batches with their stride, which is
// `[]` for a table of pointers. A band ends with its limits, as in "band 0,3".
void expect_inputs(const char *expected);
void expect_outputs(const char *expected);

// The op has no outputs, and this is why.
void expect_unchecked(const char *reason);

// As in "m=2 transa=N".
void expect_arguments(const char *expected);

// All that is known of the op, to be freed.
char *rig_op_text(void);

#endif
