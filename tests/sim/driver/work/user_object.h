// What a program lets its graphs own. It is destroyed once none holds it, and no launch of one
// that did is still running.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_USER_OBJECT_H
#define FIRSTNAN_SIM_DRIVER_WORK_USER_OBJECT_H

#include "tests/sim/driver/work/scheduler.h"

typedef struct CUuserObject_st {
    Handle handle;
    CUhostFn destroy;
    void *data;
    uint64_t references;
    LIST(Marker) launches;
} UserObject;

typedef LIST(UserObject *) UserObjects;

// Takes a reference to each of `others`.
void user_objects_share(UserObjects *objects, const UserObjects *others);

// Gives up all the references, which last until `launch` is reached.
void user_objects_drop(UserObjects *objects, Marker launch);

// Destroys those whose time has come.
void user_objects_sweep(void);

#endif
