// The objects whose addresses the program holds. A handle is looked up before it is followed, so a
// stale or mistyped one gives an error. As with the real driver, an address may be used again.
#ifndef FIRSTNAN_SIM_DRIVER_CORE_HANDLE_H
#define FIRSTNAN_SIM_DRIVER_CORE_HANDLE_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    HANDLE_CONTEXT,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_LIBRARY,
    HANDLE_KERNEL,
    HANDLE_CAPTURE,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_GRAPH_EXEC,
    HANDLE_USER_OBJECT,
    HANDLE_POOL,
    HANDLE_PHYSICAL_MEMORY,
    HANDLE_RESERVATION,
    HANDLE_KIND_COUNT
} HandleKind;

// The first member of each such object.
typedef struct Handle {
    HandleKind kind;
    uint64_t id; // never used again
    struct Handle *previous, *next;
} Handle;

void *handle_new(HandleKind kind, size_t size) __attribute__((returns_nonnull));
void handle_free(void *object);

// NULL unless `object` is a live one of this kind.
void *handle_find(const void *object, HandleKind kind);
uint64_t handle_new_id(void);

void *handle_first(HandleKind kind);
void *handle_next(const void *object);

// The body may free the object that it is given, and no other of that kind.
#define FOR_EACH_HANDLE(Type, object, kind)                                                        \
    for (__typeof__(Type) *(object) = handle_first(kind), *following = handle_next(object);        \
         (object); (object) = following, following = handle_next(object))

#endif
