// Symbol look-ups that bypass firstnan's own dlsym and leave no error behind for dlerror.
#ifndef FIRSTNAN_INJECT_SYSTEM_LOADER_H
#define FIRSTNAN_INJECT_SYSTEM_LOADER_H

#include "arch/x86_64/trampolines.h"
#include "inject/system/shared_object.h"

// For what a sanitizer reaches through dlsym while it starts, before its own checks can run.
#define LOADER_UNSANITIZED __attribute__((no_sanitize("address", "thread")))

// Code that runs before any constructor must start its sanitizer itself, in a build that has one.
#if defined(__SANITIZE_ADDRESS__)
void __asan_init(void);
#define LOADER_START_SANITIZER __asan_init()
#elif defined(__SANITIZE_THREAD__)
void __tsan_init(void);
#define LOADER_START_SANITIZER __tsan_init()
#else
#define LOADER_START_SANITIZER ((void)0)
#endif

// The C library's own.
Dlsym *loader_real_dlsym(void);

void *loader_find(void *handle, const char *symbol);

// Looks in a library only if the program has loaded it, RTLD_LOCAL or not, and then keeps it
// loaded.
void *loader_find_in_loaded(const char *library, const char *symbol);

// The two places in which the loader looks for an object's import, leaving firstnan out: the global
// libraries behind firstnan, and the plug-in that brought the object with all that it needs.
// `version` may be NULL.
void *loader_find_global(const char *symbol, const char *version);
void *loader_find_local(const SharedObject *object, const char *symbol, const char *version);

// A function of the first loaded library that has one of that name, other than firstnan.
void *loader_find_anywhere(const char *symbol);

// A function that firstnan exports.
void *loader_find_own(const char *symbol);

// The real dlclose.
int loader_close(void *handle);

// Whether the first address is in an object that was loaded before that of the second.
bool loader_comes_before(const void *address, const void *other);

// Whether it is in the program itself, or in a preload that is listed before firstnan.
bool loader_comes_before_own(const void *address);

bool loader_is_own_code(const void *address);

#endif
