// Symbol look-ups that bypass firstnan's own dlsym and leave no error behind for dlerror.
#ifndef FIRSTNAN_INJECT_SYSTEM_LOADER_H
#define FIRSTNAN_INJECT_SYSTEM_LOADER_H

#include <stdbool.h>

// For what a sanitizer reaches through dlsym while it starts, before its own checks can run.
#define LOADER_UNSANITIZED __attribute__((no_sanitize("address", "thread")))

typedef void *Dlsym(void *handle, const char *symbol);

// The C library's own.
Dlsym *loader_real_dlsym(void);

void *loader_find(void *handle, const char *symbol);

// Looks in a library only if the program has loaded it, RTLD_LOCAL or not, and then keeps it
// loaded.
void *loader_find_in_loaded(const char *library, const char *symbol);

// Looks in the library that holds `address`.
void *loader_find_beside(const void *address, const char *symbol);

bool loader_is_own_code(const void *address);

#endif
