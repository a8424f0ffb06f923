// After a library is unloaded, another may come to lie at its addresses. Asking the loader about
// that on every op would cost more than the op's whole stack.
#include <dlfcn.h>

#include "inject/hooks/hook.h"
#include "inject/hooks/imports.h"
#include "inject/system/call_stack.h"
#include "inject/system/loader.h"

__attribute__((visibility("default"))) int dlclose(void *handle) {
    SharedObject object;
    if (shared_object_of(handle, &object)) {
        imports_check(&object);
    }
    call_stack_note_close();
    int status = loader_close(handle);
    call_stack_note_close();
    hooks_forget_unloaded();
    return status;
}
