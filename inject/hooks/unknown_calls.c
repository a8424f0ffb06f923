#include "inject/hooks/unknown_calls.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86_64/trampolines.h"
#include "inject/hooks/hook.h"
#include "inject/session.h"
#include "inject/system/loader.h"
#include "inject/system/log.h"

typedef struct {
    _Atomic(void *) function;
    _Atomic(const char *) name;
} UnknownCall;

static UnknownCall calls[STUB_COUNT];

static bool edits_graph(const char *name) {
    return strncmp(name, "cuGraph", strlen("cuGraph")) == 0 &&
           (strstr(name, "NodeSetEnabled") ||
            (strstr(name, "Exec") && (strstr(name, "Set") || strstr(name, "Update"))));
}

// A graph's copies and fills run when it is launched, and a copy to an array reaches no kernel's
// pointer.
static bool moves_data(const char *name) {
    return !strstr(name, "Node") && !strstr(name, "toA") &&
           (strcasestr(name, "cpy") || strstr(name, "Memset") || strstr(name, "Decompress"));
}

// Sanitizers call dlsym before their strstr works, so other names are turned away without it.
LOADER_UNSANITIZED bool unknown_call_is_risky(const char *name) {
    return name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z' &&
           (strstr(name, "Launch") || strstr(name, "ProcAddress") || moves_data(name) ||
            edits_graph(name));
}

// The name is set before the stub is given out, by whichever thread comes first.
void *unknown_call_wrap(const char *name, void *function) {
    for (size_t i = 0; i < STUB_COUNT; i++) {
        void *bound = NULL;
        if (!atomic_compare_exchange_strong(&calls[i].function, &bound, function) &&
            bound != function) {
            continue;
        }
        if (!calls[i].name) {
            const char *copy = strdup(name);
            calls[i].name = copy ? copy : "an unknown call";
            log_debug("%s has no hook, so any call of it will count as unchecked", name);
        }
        return firstnan_stubs[i];
    }
    session_note_blind_spot("the program can call %s, for which no hook was left", name);
    executables_distrust();
    return function;
}

// Programs have functions of their own with such names.
bool unknown_call_needs_stub(const char *name, const void *function) {
    SharedObject library;
    return unknown_call_is_risky(name) && !loader_is_own_code(function) &&
           shared_object_at(function, &library) &&
           shared_object_function(&library, "cuGetProcAddress_v2");
}

void *unknown_call_wrap_if_risky(const char *name, void *function) {
    return unknown_call_needs_stub(name, function) ? unknown_call_wrap(name, function) : function;
}

// Its stream is not known, so the results of all streams are sent on their way before it.
__attribute__((used)) void *firstnan_stub_target(unsigned long index) {
    const char *name = calls[index].name;
    int saved_errno = errno;
    if (edits_graph(name)) {
        executables_distrust();
    }
    if (!hook_is_running() && session_start()) {
        observe_context_mark(NULL);
        observe_unchecked_anywhere(name, "firstnan has no hook for this form of the call");
    }
    errno = saved_errno;
    return calls[index].function;
}
