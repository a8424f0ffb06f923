#include "inject/hooks/hook.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "inject/audit/audit.h"
#include "inject/session.h"
#include "inject/system/loader.h"

struct Companions {
    _Atomic(void *) found[HOOK_WRAPPERS][HOOK_COMPANIONS];
};

static _Thread_local const Hook *outermost; // the one that this thread is in, if any

void *library_find(const Library *library, const char *symbol) {
    void *found = NULL;
    for (const char *const *soname = library->sonames; *soname && !found; soname++) {
        found = loader_find_in_loaded(*soname, symbol);
    }
    return found;
}

// RTLD_NEXT misses a library that was loaded with RTLD_LOCAL, as Python's extensions are.
void *hook_target(Hook *hook, int wrapper) {
    void *target = hook->targets[wrapper];
    if (!target && wrapper == HOOK_EXPORTED) {
        target = loader_find(RTLD_NEXT, hook->symbol);
        target = target ? target : library_find(hook->library, hook->symbol);
        hook->targets[HOOK_EXPORTED] = target;
    }
    return target;
}

void *hook_wrap(Hook *hook, void *target) {
    if (loader_is_own_code(target)) {
        return target;
    }
    for (int i = HOOK_EXPORTED + 1; i < HOOK_WRAPPERS; i++) {
        void *bound = NULL;
        if (atomic_compare_exchange_strong(&hook->targets[i], &bound, target) || bound == target) {
            return hook->wrappers[i];
        }
    }
    session_note_blind_spot(hook->name);
    if (strstr(hook->name, "cuGraph")) {
        executables_distrust();
    }
    return target;
}

bool hook_enter(Call *call, Hook *hook, int wrapper) {
    call->saved_errno = errno;
    call->hook = hook;
    call->wrapper = wrapper;
    call->target = hook_target(hook, wrapper);
    if (!call->target) {
        return false;
    }
    call->is_outermost = !outermost;
    call->outermost = outermost = call->is_outermost ? hook : outermost;
    call->is_observed = session_start();
    call->launch.is_open = false;
    if (call->is_observed && call->is_outermost) {
        audit_enter(hook->name);
    }
    return true;
}

void hook_leave(Call *call, int status) {
    observe_launch_end(&call->launch, status == 0);
    if (status != 0 && call->is_observed && call->is_outermost) {
        const char *error = call->hook->library->error_name(status);
        if (error) {
            observe_failure(call->hook->name, error);
        }
    }
    if (call->is_observed && call->is_outermost) {
        audit_leave();
    }
    if (call->is_outermost) {
        outermost = NULL;
    }
    errno = call->saved_errno;
}

CUstream call_stream(const Call *call, CUstream stream) {
    if (stream) {
        return stream;
    }
    return call->hook->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// Most hooks are never called, and their size is paid for at each process's start.
static struct Companions *companions_of(Hook *hook) {
    struct Companions *none = NULL;
    struct Companions *made = hook->companions ? NULL : calloc(1, sizeof *made);
    if (made && !atomic_compare_exchange_strong(&hook->companions, &none, made)) {
        free(made);
    }
    return hook->companions;
}

void *call_companion(const Call *call, int slot, const char *symbol) {
    struct Companions *companions = companions_of(call->hook);
    _Atomic(void *) uncached = NULL;
    _Atomic(void *) *cached = companions ? &companions->found[call->wrapper][slot] : &uncached;
    void *found = *cached;
    if (!found) {
        found = loader_find_beside(call->target, symbol);
        *cached = found = found ? found : library_find(call->hook->library, symbol);
    }
    return found;
}
