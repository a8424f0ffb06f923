// A program reaches a hook by one of three routes: a symbol that it imports (this file), dlsym
// (dlsym.c), or cuGetProcAddress (proc_address.c). On each, it must end up at the very function
// that it would have reached without firstnan. blind_spots.c reports what takes none of them.
//
// The loader binds an import to the exported hook, which forwards to one function, the next of that
// name. That is wrong for a library that would have reached another: its private copy of cuRAND,
// say, or cuBLAS 12 beside 13. And a library opened with RTLD_DEEPBIND is not bound to the hooks at
// all.
//
// So before a library's constructors run, firstnan works out what each of its imports would have
// reached alone. Where the loader's choice will not do, it stores a wrapper of that function there.
#ifndef FIRSTNAN_INJECT_HOOKS_ROUTES_IMPORTS_H
#define FIRSTNAN_INJECT_HOOKS_ROUTES_IMPORTS_H

#include "inject/system/shared_object.h"

// What dlsym(RTLD_DEFAULT, symbol) would give that caller without firstnan, or NULL.
void *imports_resolve(const SharedObject *caller, const char *symbol);

// Whether a call from the object to that function would leave it without meeting firstnan.
bool imports_bypass_firstnan(const SharedObject *object, const void *function);

#endif
