#include "inject/system/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// The linker defines these: the first byte of this library, and the end of its code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

// This may run before any constructor, so it needs no set-up and calls nothing else.
LOADER_UNSANITIZED Dlsym *loader_real_dlsym(void) {
    static _Atomic(Dlsym *) known;
    Dlsym *real = atomic_load_explicit(&known, memory_order_relaxed);
    if (!real) {
        real = (Dlsym *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        atomic_store_explicit(&known, real, memory_order_relaxed);
    }
    return real;
}

void *loader_find(void *handle, const char *symbol) {
    void *found = loader_real_dlsym()(handle, symbol);
    if (!found) {
        dlerror();
    }
    return found;
}

void *loader_find_in_loaded(const char *library, const char *symbol) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) {
        dlerror();
        return NULL;
    }
    return loader_find(handle, symbol);
}

void *loader_find_beside(const void *address, const char *symbol) {
    Dl_info info;
    return dladdr(address, &info) ? loader_find_in_loaded(info.dli_fname, symbol) : NULL;
}

bool loader_is_own_code(const void *address) {
    return (uintptr_t)__ehdr_start <= (uintptr_t)address && (uintptr_t)address < (uintptr_t)__etext;
}
