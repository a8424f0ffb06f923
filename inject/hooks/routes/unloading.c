#include "inject/hooks/routes/unloading.h"

#include <dlfcn.h>

#include "inject/hooks/hook.h"
#include "inject/hooks/routes/blind_spots.h"
#include "inject/system/call_stack.h"
#include "inject/system/loader.h"
#include "inject/system/lock.h"

// Each library is known by an address in it.
typedef struct {
    const void *user, *library;
    void *handle; // keeps the library loaded
} Use;

static Lock lock;
static LIST(Use) uses;

// False if it is already there, or memory runs out.
static bool add_use(Use use) {
    bool is_known = false;
    lock_take(&lock);
    for (size_t i = 0; i < uses.count; i++) {
        is_known |= uses.items[i].user == use.user && uses.items[i].library == use.library;
    }
    Use *added = is_known ? NULL : LIST_APPEND(&uses);
    if (added) {
        *added = use;
    }
    lock_release(&lock);
    return added != NULL;
}

// The program's own libraries are never unloaded, and a plug-in's go with it.
void unloading_note_use(const SharedObject *user, const void *function) {
    SharedObject library;
    if (!shared_object_at(function, &library)) {
        return;
    }
    SharedObject owner = shared_object_root(&library), plugin = shared_object_root(user);
    if (!*owner.dlpi_name || owner.dlpi_phdr == plugin.dlpi_phdr) {
        return;
    }
    void *handle = dlopen(library.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle && !add_use((Use){user->dlpi_phdr, library.dlpi_phdr, handle})) {
        loader_close(handle);
    }
}

// Gives the handle of one use whose user is gone, or NULL.
static void *take_ended_use(void) {
    void *handle = NULL;
    lock_take(&lock);
    for (size_t i = 0; !handle && i < uses.count; i++) {
        SharedObject user;
        if (!shared_object_at(uses.items[i].user, &user)) {
            handle = uses.items[i].handle;
            uses.items[i] = uses.items[--uses.count];
        }
    }
    lock_release(&lock);
    return handle;
}

// Another library may come to lie at the same addresses. To ask the loader about that on every op
// would cost more than the op's whole stack.
__attribute__((visibility("default"))) int dlclose(void *handle) {
    SharedObject object;
    if (shared_object_of(handle, &object)) {
        blind_spots_examine(&object);
    }
    call_stack_note_close();
    int status = loader_close(handle);
    for (void *ended; status == 0 && (ended = take_ended_use());) {
        loader_close(ended);
    }
    call_stack_note_close();
    hooks_forget_unloaded();
    return status;
}
