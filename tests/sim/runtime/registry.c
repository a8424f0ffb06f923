// What nvcc's start-up code registers: fatbins, and the host addresses that stand for their kernels
// and variables. A fatbin goes to the driver when something in it is first used.
#include "tests/sim/runtime/calls.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

typedef struct Symbol Symbol;

typedef struct {
    void *wrapper;
    CUlibrary library;
    LIST(Symbol *) symbols;
} Binary;

typedef enum {
    SYMBOL_KERNEL,
    SYMBOL_VARIABLE,
    SYMBOL_MANAGED // its host address is that of a pointer, which the runtime fills in
} SymbolKind;

struct Symbol {
    const void *host;
    SymbolKind kind;
    const char *name;
    Binary *binary;
    CUkernel kernel;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *symbols_by_host;
static LIST(Binary *) binaries;

static int compare_hosts(const void *left, const void *right) {
    uintptr_t first = (uintptr_t)((const Symbol *)left)->host;
    uintptr_t second = (uintptr_t)((const Symbol *)right)->host;
    return (first > second) - (first < second);
}

static Symbol *find(const void *host) {
    Symbol **found = tfind(&(Symbol){.host = host}, &symbols_by_host, compare_hosts);
    return found ? *found : NULL;
}

// A template's kernel is registered by each file that uses it, and any of the copies will do.
static void add(Binary *binary, SymbolKind kind, const void *host, const char *name) {
    Symbol *symbol = sim_clone(&(Symbol){host, kind, name, binary, NULL}, sizeof *symbol);
    pthread_mutex_lock(&mutex);
    LIST_PUSH(&binary->symbols, symbol);
    sim_must(tsearch(symbol, &symbols_by_host, compare_hosts));
    pthread_mutex_unlock(&mutex);
}

static Status load(Binary *binary) {
    if (binary->library) {
        return cudaSuccess;
    }
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    void *value = (void *)1;
    return driver->cuLibraryLoadData(&binary->library, binary->wrapper, NULL, NULL, 0, &option,
                                     &value, 1);
}

static Status find_kernel(CUkernel *kernel, const void *host) {
    Symbol *symbol = find(host);
    if (!symbol) { // a kernel's handle is accepted wherever its address is
        const char *name = NULL;
        *kernel = (CUkernel)host;
        return driver->cuKernelGetName(&name, *kernel) == CUDA_SUCCESS
                   ? cudaSuccess
                   : cudaErrorInvalidDeviceFunction;
    }
    if (!symbol->kernel) {
        TRY(load(symbol->binary));
        if (driver->cuLibraryGetKernel(&symbol->kernel, symbol->binary->library, symbol->name)) {
            return cudaErrorInvalidDeviceFunction;
        }
    }
    *kernel = symbol->kernel;
    return cudaSuccess;
}

Status registry_kernel(CUkernel *kernel, const void *host) {
    if (!kernel) {
        return cudaErrorInvalidValue;
    }
    pthread_mutex_lock(&mutex);
    Status status = find_kernel(kernel, host);
    pthread_mutex_unlock(&mutex);
    return status;
}

const void *registry_host_of(CUfunction function) {
    const void *host = NULL;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < binaries.count; i++) {
        for (size_t j = 0; !host && j < binaries.items[i]->symbols.count; j++) {
            const Symbol *symbol = binaries.items[i]->symbols.items[j];
            CUfunction own = NULL;
            if (symbol->kernel && !driver->cuKernelGetFunction(&own, symbol->kernel) &&
                own == function) {
                host = symbol->host;
            }
        }
    }
    pthread_mutex_unlock(&mutex);
    return host;
}

// A program names a managed variable by where it lives.
static Symbol *find_managed(const void *address) {
    for (size_t i = 0; address && i < binaries.count; i++) {
        for (size_t j = 0; j < binaries.items[i]->symbols.count; j++) {
            Symbol *symbol = binaries.items[i]->symbols.items[j];
            if (symbol->kind == SYMBOL_MANAGED && *(void *const *)symbol->host == address) {
                return symbol;
            }
        }
    }
    return NULL;
}

static Status locate(const Symbol *symbol, CUdeviceptr *address, size_t *size) {
    if (!symbol || symbol->kind == SYMBOL_KERNEL) {
        return cudaErrorInvalidSymbol;
    }
    TRY(load(symbol->binary));
    return (symbol->kind == SYMBOL_MANAGED
                ? driver->cuLibraryGetManaged
                : driver->cuLibraryGetGlobal)(address, size, symbol->binary->library, symbol->name);
}

Status registry_variable(const void *symbol, CUdeviceptr *address, size_t *size) {
    pthread_mutex_lock(&mutex);
    const Symbol *found = find(symbol);
    Status status = locate(found ? found : find_managed(symbol), address, size);
    pthread_mutex_unlock(&mutex);
    return status;
}

EXPORT Binary *__cudaRegisterFatBinary(void *wrapper) {
    Binary *binary = sim_clone(&(Binary){.wrapper = wrapper}, sizeof *binary);
    pthread_mutex_lock(&mutex);
    LIST_PUSH(&binaries, binary);
    pthread_mutex_unlock(&mutex);
    return binary;
}

EXPORT void __cudaRegisterFatBinaryEnd(Binary *binary UNUSED) {
}

// Each of these three has further arguments, which the driver can tell from the code itself.
EXPORT void __cudaRegisterFunction(Binary *binary, const void *host, const void *device UNUSED,
                                   const char *name) {
    add(binary, SYMBOL_KERNEL, host, name);
}

EXPORT void __cudaRegisterVar(Binary *binary, const void *host, const void *device UNUSED,
                              const char *name) {
    add(binary, SYMBOL_VARIABLE, host, name);
}

EXPORT void __cudaRegisterManagedVar(Binary *binary, void **host, const void *device UNUSED,
                                     const char *name) {
    add(binary, SYMBOL_MANAGED, host, name);
}

// Called before the host first touches a managed variable.
EXPORT char __cudaInitModule(Binary *binary) {
    Status status = entry_begin(&link_legacy, NEEDS_CONTEXT);
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; status == cudaSuccess && i < binary->symbols.count; i++) {
        const Symbol *symbol = binary->symbols.items[i];
        if (symbol->kind == SYMBOL_MANAGED) {
            status = locate(symbol, (CUdeviceptr *)symbol->host, NULL);
        }
    }
    pthread_mutex_unlock(&mutex);
    return (char)(entry_finish(status) == cudaSuccess);
}

// At exit the driver has shut down by now, and refuses the unload; after a dlclose it has not.
EXPORT void __cudaUnregisterFatBinary(Binary *binary) {
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < binary->symbols.count; i++) {
        Symbol *symbol = binary->symbols.items[i];
        if (find(symbol->host) == symbol) {
            tdelete(symbol, &symbols_by_host, compare_hosts);
        }
        free(symbol);
    }
    for (size_t i = 0; i < binaries.count; i++) {
        if (binaries.items[i] == binary) {
            binaries.items[i] = binaries.items[--binaries.count];
        }
    }
    pthread_mutex_unlock(&mutex);
    if (binary->library) {
        link_legacy.cuLibraryUnload(binary->library);
    }
    free(binary->symbols.items);
    free(binary);
}
