// The second route to a hook: dlsym, by which the CUDA runtime and Python find everything.
#include <dlfcn.h>

#include "arch/x86_64/trampolines.h"
#include "inject/hooks/hook.h"
#include "inject/hooks/routes/imports.h"
#include "inject/hooks/unknown_calls.h"
#include "inject/system/loader.h"

// The trampoline has jumped here, so the return address is the caller's own.
static void *hooked_dlsym(void *handle, const char *symbol) {
    void *found = loader_find(handle, symbol);
    SharedObject caller;
    if (handle == RTLD_DEFAULT && shared_object_at(__builtin_return_address(0), &caller)) {
        found = imports_resolve(&caller, symbol);
    } else if (loader_is_own_code(found)) {
        found = loader_find_global(symbol, NULL);
    }
    if (!found) {
        // This fails too, and leaves dlerror its message.
        loader_real_dlsym()(loader_is_own_code(loader_find(handle, symbol)) ? RTLD_NEXT : handle,
                            symbol);
        return NULL;
    }
    Hook *hook = hook_find(symbol);
    return hook ? hook_wrap(hook, found) : unknown_call_wrap_if_risky(symbol, found);
}

// RTLD_NEXT needs no help: it finds the exported hook, or comes from a library behind it.
LOADER_UNSANITIZED __attribute__((used)) Dlsym *firstnan_choose_dlsym(void *handle,
                                                                      const char *symbol) {
    bool is_ours = handle != RTLD_NEXT && (hook_find(symbol) || unknown_call_is_risky(symbol));
    return is_ours ? hooked_dlsym : loader_real_dlsym();
}
