// The hook of dlclose. What firstnan knows of a library's addresses ends when the library does.
#ifndef FIRSTNAN_INJECT_HOOKS_ROUTES_UNLOADING_H
#define FIRSTNAN_INJECT_HOOKS_ROUTES_UNLOADING_H

#include "inject/system/shared_object.h"

// The loader keeps a global library loaded while an object is bound to it, or has looked it up. If
// the object got a hook instead, firstnan must do that. `function` may be NULL.
void unloading_note_use(const SharedObject *user, const void *function);

#endif
