// Finds the kernels and variables of a module or a library.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/code/module.h"

#include <string.h>
#include <sys/param.h>

static CUresult find_function(Function **function, const void *handle, HandleKind kind,
                              const char *name) {
    const Module *module = handle_find(handle, kind);
    if (!module) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (!function || !name) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    Function *found = module_function_named(module, name);
    if (!found) {
        return CUDA_ERROR_NOT_FOUND;
    }
    found->loaded = true;
    *function = found;
    return CUDA_SUCCESS;
}

static CUresult count_functions(unsigned *count, const void *handle, HandleKind kind) {
    const Module *module = handle_find(handle, kind);
    return module ? ANSWER(count, module->functions.count) : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult list_functions(void *list, unsigned room, const void *handle, HandleKind kind) {
    const Module *module = handle_find(handle, kind);
    if (!module || !list) {
        return module ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
    }
    if (module->functions.count) {
        memcpy(list, module->functions.items,
               MIN(room, module->functions.count) * sizeof(Function *));
    }
    return CUDA_SUCCESS;
}

CUresult symbol_function(CUfunction *function, CUmodule module, const char *name) {
    return find_function(function, module, HANDLE_MODULE, name);
}

CUresult symbol_function_count(unsigned *count, CUmodule module) {
    return count_functions(count, module, HANDLE_MODULE);
}

CUresult symbol_functions(CUfunction *functions, unsigned room, CUmodule module) {
    return list_functions(functions, room, module, HANDLE_MODULE);
}

CUresult symbol_kernel(CUkernel *kernel, CUlibrary library, const char *name) {
    Function *found = NULL;
    TRY(find_function(&found, library, HANDLE_LIBRARY, name));
    return ANSWER(kernel, (CUkernel)found);
}

CUresult symbol_kernel_count(unsigned *count, CUlibrary library) {
    return count_functions(count, library, HANDLE_LIBRARY);
}

CUresult symbol_kernels(CUkernel *kernels, unsigned room, CUlibrary library) {
    return list_functions(kernels, room, library, HANDLE_LIBRARY);
}

CUresult symbol_module_variable(CUdeviceptr *address, size_t *size, CUmodule module,
                                const char *name) {
    if (!handle_find(module, HANDLE_MODULE)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (!name || (!address && !size)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    PtxSpan span;
    if (!module->ptx || !ptx_find_variable(module->ptx, name, &span)) {
        return CUDA_ERROR_NOT_FOUND;
    }
    ANSWER_IF_ASKED(address, span.address);
    ANSWER_IF_ASKED(size, span.size);
    return CUDA_SUCCESS;
}

CUresult symbol_library_variable(CUdeviceptr *address, size_t *size, CUlibrary library,
                                 const char *name) {
    Module *module = NULL;
    TRY(loader_module_of_library(&module, library));
    return symbol_module_variable(address, size, module, name);
}

CUresult symbol_managed_variable(CUdeviceptr *address, size_t *size, CUlibrary library,
                                 const char *name) {
    Module *module = NULL;
    TRY(loader_module_of_library(&module, library));
    return module->managed ? symbol_module_variable(address, size, module, name)
                           : CUDA_ERROR_NOT_FOUND;
}
