// A loaded module: its variables, and its functions with their bodies still as text.
#ifndef FIRSTNAN_SIM_PTX_MODULE_H
#define FIRSTNAN_SIM_PTX_MODULE_H

#include "tests/sim/ptx/base/lookup.h"
#include "tests/sim/ptx/syntax/declaration.h"

#include <pthread.h>

// Shared addresses start here, as on sm_90, so that a null one faults.
enum {
    SHARED_BASE = 1024
};

typedef struct Code Code;

typedef struct {
    Declaration *params;
    size_t param_count;
    Declaration result; // its size is 0 when there is none
    bool is_kernel;
    unsigned max_threads;
    Lexer body; // at the opening brace
} Function;

// A variable, or a function if its space is SPACE_CODE.
typedef struct {
    Declaration declaration;
    size_t index;
    bool is_defined;
    PtxSpan span; // a function has only the address
    Function function;
    size_t *uses; // the symbols that its body or its initialiser names
    size_t use_count;
} Symbol;

struct PtxKernel {
    PtxKernelInfo info;
    PtxModule *module;
    const Symbol *entry;
    size_t *reached; // every symbol that the entry leads to, itself included
    size_t reached_count;
    Lookup *shared_addresses;
    // By symbol index; made at the first launch. Each kernel has its own copy of a function, since
    // each lays shared memory out in its own way.
    const Code **code;
};

struct PtxModule {
    BumpAllocator allocator;
    pthread_mutex_t lock; // over what changes after loading: the allocator and the code
    Symbol **symbols;
    size_t symbol_count;
    Lookup *by_name;
    Lookup *by_position; // variables declared inside functions
    PtxKernel *kernels;
    size_t kernel_count;
};

// Fills in an empty module.
void module_parse(PtxModule *module, const char *text, const PtxMemory *memory, Failure *failure);

// The symbol of a .shared, .global or .const declaration inside a function.
const Symbol *module_inner_variable(const PtxModule *module, const Declaration *declaration);

// The function that a pointer leads to, or NULL.
const Symbol *module_function_at(const PtxModule *module, uint64_t address);

#endif
