// The program and its libraries as the loader has mapped them, and the functions that each imports.
#ifndef FIRSTNAN_INJECT_SYSTEM_SHARED_OBJECT_H
#define FIRSTNAN_INJECT_SYSTEM_SHARED_OBJECT_H

#include <link.h>
#include <stdbool.h>

// It is valid while the object stays loaded.
typedef struct dl_phdr_info SharedObject;

// A word in which the loader puts the address of a symbol.
typedef struct {
    const char *symbol;
    const ElfW(Sym) * entry;
    void **slot;
    bool is_call; // the slot serves calls alone, so the loader may leave it until the first one
} Import;

typedef void ImportVisitor(const SharedObject *object, const Import *import, void *data);

bool shared_object_holds(const SharedObject *object, const void *address);

// These find the object that holds an address, or that a handle from dlopen stands for. They are
// false if there is none.
bool shared_object_at(const void *address, SharedObject *object);
bool shared_object_of(void *handle, SharedObject *object);

// The program, or the library that dlopen was given, for whose sake the object was loaded.
SharedObject shared_object_root(const SharedObject *object);

void shared_object_visit_imports(const SharedObject *object, ImportVisitor *visit, void *data);

// The version that the import asks for, such as "libcublas.so.13", or NULL.
const char *shared_object_import_version(const SharedObject *object, const Import *import);

// A function that the object itself exports, or NULL. Unlike dlopen and dlsym, this runs no
// constructor and keeps nothing loaded.
void *shared_object_function(const SharedObject *object, const char *symbol);
bool shared_object_has_version_of(const SharedObject *object, const char *symbol);

// False if the slot cannot be written.
bool shared_object_rebind(const SharedObject *object, const Import *import, void *function);

#endif
