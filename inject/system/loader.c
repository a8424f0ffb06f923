#include "inject/system/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "arch/x86_64/abi.h"

// The linker defines these: the first byte of this library, and the end of its code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

// This may run before any constructor, so it needs no set-up and calls nothing else.
LOADER_UNSANITIZED Dlsym *loader_real_dlsym(void) {
    static _Atomic(Dlsym *) known;
    Dlsym *real = atomic_load_explicit(&known, memory_order_relaxed);
    if (!real) {
        real = (Dlsym *)dlvsym(RTLD_NEXT, "dlsym", ARCH_OLDEST_GLIBC);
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

int loader_close(void *handle) {
    static _Atomic(__typeof__(dlclose) *) next;
    if (!next) {
        next = loader_find(RTLD_NEXT, "dlclose");
    }
    return next(handle);
}

// The loader takes the first definition that has that version or has none. dlvsym never takes the
// latter kind, such as a function of the user's own preload.
static void *find_version(void *handle, const char *symbol, const char *version) {
    void *first = loader_find(handle, symbol);
    SharedObject library;
    if (!first || !version || !shared_object_at(first, &library) ||
        !shared_object_has_version_of(&library, symbol)) {
        return first;
    }
    void *found = dlvsym(handle, symbol, version);
    dlerror();
    return found;
}

void *loader_find_global(const char *symbol, const char *version) {
    return find_version(RTLD_NEXT, symbol, version);
}

// Opening a mere dependency would also run its constructors, if it is not initialised just then.
void *loader_find_local(const SharedObject *object, const char *symbol, const char *version) {
    const char *root = shared_object_root(object).dlpi_name;
    void *handle = *root ? dlopen(root, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle) {
        dlerror();
        return NULL;
    }
    void *found = find_version(handle, symbol, version);
    loader_close(handle);
    return loader_is_own_code(found) ? NULL : found;
}

typedef struct {
    const char *symbol;
    void *found;
} Search;

static int take_function(SharedObject *object, size_t size, void *data) {
    (void)size;
    Search *search = data;
    void *found = shared_object_function(object, search->symbol);
    search->found = loader_is_own_code(found) ? NULL : found;
    return search->found != NULL;
}

void *loader_find_anywhere(const char *symbol) {
    Search search = {.symbol = symbol};
    dl_iterate_phdr(take_function, &search);
    return search.found;
}

void *loader_find_own(const char *symbol) {
    SharedObject own;
    return shared_object_at(__ehdr_start, &own) ? shared_object_function(&own, symbol) : NULL;
}

static int compare_places(SharedObject *object, size_t size, void *data) {
    (void)size;
    const void *const *pair = data;
    return shared_object_holds(object, pair[1]) ? -1 : shared_object_holds(object, pair[0]);
}

bool loader_comes_before(const void *address, const void *other) {
    return dl_iterate_phdr(compare_places, (const void *[]){address, other}) > 0;
}

bool loader_comes_before_own(const void *address) {
    return loader_comes_before(address, __ehdr_start);
}

bool loader_is_own_code(const void *address) {
    return (uintptr_t)__ehdr_start <= (uintptr_t)address && (uintptr_t)address < (uintptr_t)__etext;
}
