// A kernel's call tree. A function has one instance for each path of calls that leads to it, since
// the same `store(p, x)` may write to another output, in another format, from each.
#ifndef FIRSTNAN_INJECT_PTX_FLOW_CALLS_H
#define FIRSTNAN_INJECT_PTX_FLOW_CALLS_H

#include "inject/ptx/read/function.h"

enum {
    CALLS_MAX_DEPTH = 64,
    CALLS_MAX_WEIGHT = 2 << 20, // the statements and terms of all instances together
    CALLS_MAX_TEXT = 64 << 20   // and their bytes
};

typedef struct Instance Instance;

struct Instance {
    uint32_t number; // 0 for the kernel; a caller's is lower than its callees'
    const Function *function;
    const Instance *caller;
    Place place;        // of the call
    Instance **callees; // by statement. A recursive call leads back to an earlier instance.
    size_t first_symbol, first_statement; // numbered through all instances
};

typedef struct {
    LIST(Instance *) instances;
    LIST(const Function *) functions;
    LIST(const Item *) externals; // what the driver supplies, such as vprintf
    size_t symbol_count, statement_count;
} CallTree;

void calls_expand(Job *job, const ModuleOutline *outline, const Item *kernel, CallTree *tree);

#endif
