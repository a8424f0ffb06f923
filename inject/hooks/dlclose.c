// After a library is unloaded, another may come to lie at its addresses. Asking the loader about
// that on every op would cost more than the op's whole stack.
#include <dlfcn.h>
#include <stdatomic.h>

#include "inject/system/call_stack.h"
#include "inject/system/loader.h"

__attribute__((visibility("default"))) int dlclose(void *handle) {
    static _Atomic(__typeof__(dlclose) *) next;
    if (!next) {
        next = loader_find(RTLD_NEXT, "dlclose");
    }
    call_stack_note_close();
    int status = next(handle);
    call_stack_note_close();
    return status;
}
