#include "inject/hooks/routes/blind_spots.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "inject/hooks/hook.h"
#include "inject/hooks/routes/imports.h"
#include "inject/hooks/unknown_calls.h"
#include "inject/session.h"
#include "inject/system/loader.h"

static void examine_import(const SharedObject *object, const Import *import, void *is_blind) {
    if ((hook_find(import->symbol) || strcmp(import->symbol, "dlsym") == 0 ||
         unknown_call_needs_stub(import->symbol, *import->slot)) &&
        imports_bypass_firstnan(object, *import->slot)) {
        const char *name = *object->dlpi_name ? object->dlpi_name : program_invocation_name;
        session_note_blind_spot("%s can call %s without passing through firstnan", name,
                                import->symbol);
        *(bool *)is_blind = true;
    }
}

static bool has_driver(void) {
    return loader_find_anywhere("cuInit") != NULL;
}

// If all of its CUDA calls went unseen, the process has no report yet in which to say so.
void blind_spots_examine(const SharedObject *object) {
    bool is_blind = false;
    if (has_driver()) {
        shared_object_visit_imports(object, examine_import, &is_blind);
    }
    if (is_blind) {
        session_start();
    }
}

static int examine_each(SharedObject *object, size_t size, void *is_blind) {
    (void)size;
    if (!shared_object_holds(object, examine_each)) {
        shared_object_visit_imports(object, examine_import, is_blind);
    }
    return 0;
}

// From glibc 2.35 on, the loader's list for debuggers is followed by one for each dlmopen.
typedef struct Namespace {
    struct r_debug libraries;
    const struct Namespace *next;
} Namespace;

static bool other_namespace_has_driver(void) {
    const Namespace *first = loader_find(RTLD_DEFAULT, "_r_debug");
    const Namespace *other = first && first->libraries.r_version >= 2 ? first->next : NULL;
    bool found = false;
    for (; other; other = other->next) {
        for (const struct link_map *map = other->libraries.r_map; map; map = map->l_next) {
            found |= strstr(map->l_name, "/libcuda.so") != NULL;
        }
    }
    return found;
}

// This runs before the session's destructor, which writes the last report.
__attribute__((destructor)) static void examine_all(void) {
    bool is_blind = other_namespace_has_driver();
    if (is_blind) {
        session_note_blind_spot("the program loaded the driver with dlmopen, which firstnan cannot "
                                "follow");
    } else if (has_driver()) {
        dl_iterate_phdr(examine_each, &is_blind);
    }
    if (is_blind) {
        session_start();
    }
}
