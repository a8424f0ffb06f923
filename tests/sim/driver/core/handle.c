// A tree of all live handles for look-up, and a list of each kind for walking.
#include "tests/sim/driver/core/handle.h"

#include "tests/sim/common/support.h"

#include <search.h>
#include <stdlib.h>

static void *live;
static Handle *newest[HANDLE_KIND_COUNT];

static int compare_addresses(const void *left, const void *right) {
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

uint64_t handle_new_id(void) {
    static uint64_t ids;
    return ++ids;
}

void *handle_new(HandleKind kind, size_t size) {
    Handle *handle = sim_alloc(size);
    *handle = (Handle){.kind = kind, .id = handle_new_id(), .next = newest[kind]};
    if (handle->next) {
        handle->next->previous = handle;
    }
    newest[kind] = handle;
    sim_must(tsearch(handle, &live, compare_addresses));
    return handle;
}

void handle_free(void *object) {
    Handle *handle = object;
    *(handle->previous ? &handle->previous->next : &newest[handle->kind]) = handle->next;
    if (handle->next) {
        handle->next->previous = handle->previous;
    }
    tdelete(handle, &live, compare_addresses);
    free(handle);
}

void *handle_find(const void *object, HandleKind kind) {
    Handle **found = tfind(object, &live, compare_addresses);
    return found && (*found)->kind == kind ? *found : NULL;
}

void *handle_first(HandleKind kind) {
    return newest[kind];
}

void *handle_next(const void *object) {
    return object ? ((const Handle *)object)->next : NULL;
}
