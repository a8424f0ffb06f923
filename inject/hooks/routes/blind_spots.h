// Finds the libraries that can reach CUDA without a hook, and makes the run incomplete for them.
// imports.c misses one that lacks the C runtime's start-up code, and all of them if the program was
// built with -pg. And a namespace of dlmopen has no preload. Every library is examined at exit.
#ifndef FIRSTNAN_INJECT_HOOKS_ROUTES_BLIND_SPOTS_H
#define FIRSTNAN_INJECT_HOOKS_ROUTES_BLIND_SPOTS_H

#include "inject/system/shared_object.h"

// Examines one that is about to be unloaded.
void blind_spots_examine(const SharedObject *object);

#endif
