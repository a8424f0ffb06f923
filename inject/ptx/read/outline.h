// A module's outline holds its header, files and variables, and says where each function's text
// lies. A function's body is read only when a twin needs it, so a kernel that is not understood
// does not affect the others.
#ifndef FIRSTNAN_INJECT_PTX_READ_OUTLINE_H
#define FIRSTNAN_INJECT_PTX_READ_OUTLINE_H

#include "inject/ptx/map.h"
#include "inject/ptx/read/declaration.h"

typedef enum {
    ITEM_KERNEL,
    ITEM_FUNCTION,
    ITEM_VARIABLE
} ItemKind;

typedef struct {
    ItemKind kind;
    Slice name;
    bool is_extern;

    // A function is `lead name(params) directives body`. Its lead ends with its results.
    Slice lead, results, params, directives; // the two lists have no parentheses
    Slice body;                              // empty for a prototype

    // A variable is `.area type_text name_text;`.
    Declared variable;
    Slice type_text, name_text;
} Item;

typedef struct {
    const char *path;
    bool is_users; // not a header of CUDA's or of the system's
} SourceFile;

typedef struct {
    Slice version;
    LIST(Slice) targets; // all but `debug`
    unsigned architecture;
    bool is_debug;
    Map items; // by name
    Map files; // a SourceFile by its number
    LIST(const char *) kernels;
} ModuleOutline;

// The outline points into `text`.
void outline_read(Job *job, Slice text, ModuleOutline *outline);

#endif
