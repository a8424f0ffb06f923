#include "inject/hooks/routes/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "inject/hooks/hook.h"
#include "inject/hooks/routes/unloading.h"
#include "inject/hooks/unknown_calls.h"
#include "inject/session.h"
#include "inject/system/loader.h"
#include "inject/system/log.h"

#define EXPORTED __attribute__((visibility("default")))

// The C runtime's start-up files make every library import this, which the C library defines. It
// is exported only so that the loader's choice between the two shows whether a library looks among
// its own dependencies first.
EXPORTED void __cxa_finalize(void *library) {
    static _Atomic(void (*)(void *)) next;
    if (!next) {
        next = loader_find(RTLD_NEXT, "__cxa_finalize");
    }
    next(library);
}

bool imports_bypass_firstnan(const SharedObject *object, const void *function) {
    SharedObject library;
    return !loader_is_own_code(function) && !shared_object_holds(object, function) &&
           shared_object_at(function, &library) && !loader_comes_before_own(function);
}

static void note_binding_order(const SharedObject *object, const Import *import, void *is_deep) {
    if (!import->is_call && import->symbol[0] == '_' &&
        strcmp(import->symbol, "__cxa_finalize") == 0) {
        *(bool *)is_deep = imports_bypass_firstnan(object, *import->slot);
    }
}

static bool is_deep_bound(const SharedObject *object) {
    bool is_deep = false;
    shared_object_visit_imports(object, note_binding_order, &is_deep);
    return is_deep;
}

static void *resolve(const SharedObject *object, bool is_deep, const char *symbol,
                     const char *version) {
    void *found = is_deep ? loader_find_local(object, symbol, version) : NULL;
    if (!found) {
        void *first = loader_find(RTLD_DEFAULT, symbol);
        found = loader_comes_before_own(first) ? first : loader_find_global(symbol, version);
    }
    return found || is_deep ? found : loader_find_local(object, symbol, version);
}

void *imports_resolve(const SharedObject *caller, const char *symbol) {
    return resolve(caller, is_deep_bound(caller), symbol, NULL);
}

static void rebind(const SharedObject *object, const Import *import, void *function) {
    log_debug("rebinding %s in %s", import->symbol, object->dlpi_name);
    if (!shared_object_rebind(object, import, function)) {
        session_note_blind_spot("firstnan could not hook %s in %s", import->symbol,
                                object->dlpi_name);
    }
}

// A preload that comes before firstnan passes its calls on to the exported hook.
static bool reaches_exported_hook(const Hook *hook, const void *function) {
    const void *bound = hook->targets[HOOK_EXPORTED];
    return loader_comes_before_own(function) ||
           (function == loader_find_global(hook->symbol, NULL) && (!bound || bound == function));
}

// A weak import is how a program asks whether a library is there, and a hook is no reason to say
// so.
static bool should_stay_null(const Import *import) {
    return ELF64_ST_BIND(import->entry->st_info) == STB_WEAK && !import->is_call &&
           loader_is_own_code(*import->slot) && !loader_find_anywhere(import->symbol);
}

static void redirect_cuda_call(const SharedObject *object, const Import *import, bool is_deep,
                               Hook *hook) {
    const char *version = shared_object_import_version(object, import);
    void *function = resolve(object, is_deep, import->symbol, version), *wrapper = function;
    unloading_note_use(object, function);
    if (function && !hook) {
        wrapper = unknown_call_wrap_if_risky(import->symbol, function);
    } else if (function && (is_deep || !reaches_exported_hook(hook, function))) {
        wrapper = hook_wrap(hook, function);
    }
    if (wrapper != function || (!function && should_stay_null(import))) {
        rebind(object, import, wrapper);
    }
}

// Such as dlsym, by which its CUDA runtime finds the driver.
static void redirect_c_library_call(const SharedObject *object, const Import *import) {
    void *own = import->entry->st_shndx == SHN_UNDEF ? loader_find_own(import->symbol) : NULL;
    if (own && own != (void *)__cxa_finalize && own != *import->slot) {
        rebind(object, import, own);
    }
}

static void redirect(const SharedObject *object, const Import *import, void *data) {
    bool is_deep = *(bool *)data;
    Hook *hook = hook_find(import->symbol);
    if (hook || unknown_call_is_risky(import->symbol)) {
        redirect_cuda_call(object, import, is_deep, hook);
    } else if (is_deep) {
        redirect_c_library_call(object, import);
    }
}

static void redirect_imports_of(const void *address) {
    int saved_errno = errno;
    SharedObject object;
    if (shared_object_at(address, &object)) {
        bool is_deep = is_deep_bound(&object);
        if (is_deep) {
            log_info("%s was opened with RTLD_DEEPBIND, so it is hooked apart", object.dlpi_name);
        }
        shared_object_visit_imports(&object, redirect, &is_deep);
    }
    errno = saved_errno;
}

// The start-up files also make every object call this, if it exists, once the object is relocated
// and before its constructors run. A hook on dlopen would come too late for those, and would lose
// the caller's RUNPATH.
EXPORTED LOADER_UNSANITIZED void __gmon_start__(void) {
    const void *caller = __builtin_return_address(0);
    LOADER_START_SANITIZER;
    redirect_imports_of(caller);
}
