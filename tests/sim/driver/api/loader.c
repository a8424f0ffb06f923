// Loads and unloads modules and libraries. Each load into a context first waits for all its
// streams.
#include "tests/sim/driver/api/loader.h"

#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/settings.h"
#include "tests/sim/driver/work/scheduler.h"

#include <stdlib.h>

enum {
    DEFAULT_OPTIMIZATION = 4
};

static CUresult read_options(unsigned count, const CUjit_option *names, void **values,
                             JitOptions *options) {
    *options = (JitOptions){.optimization = DEFAULT_OPTIMIZATION};
    if (count && (!names || !values)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    // Only options that change the register counts or the log matter: machine code is not run.
    for (unsigned i = 0; i < count; i++) {
        if (names[i] == CU_JIT_MAX_REGISTERS) {
            options->max_registers = (unsigned)(uintptr_t)values[i];
        } else if (names[i] == CU_JIT_OPTIMIZATION_LEVEL) {
            options->optimization = (unsigned)(uintptr_t)values[i];
        } else if (names[i] == CU_JIT_GENERATE_DEBUG_INFO) {
            options->debug = (int)(uintptr_t)values[i];
        } else if (names[i] == CU_JIT_ERROR_LOG_BUFFER) {
            options->error_log = values[i];
        } else if (names[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
            options->error_log_size = (unsigned)(uintptr_t)values[i];
        } else if (names[i] >= CU_JIT_NUM_OPTIONS) {
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return CUDA_SUCCESS;
}

static CUresult read_image(const void *data, unsigned count, const CUjit_option *names,
                           void **values, Image *image) {
    JitOptions options;
    TRY(read_options(count, names, values, &options));
    gate_unlock(); // ptxas can take seconds
    CUresult result = image_read(data, &options, image);
    gate_lock();
    return result;
}

static CUresult wait_to_load(const Context *context) {
    scheduler_wait_for_context(context);
    return context_check(context);
}

static CUresult load(const Image *image, Context *context, Module **module) {
    TRY(module_create(image, context, module));
    stats.module_loads++;
    for (size_t i = 0; i < (*module)->functions.count; i++) {
        (*module)->functions.items[i]->loaded = settings.eager_loading;
    }
    return CUDA_SUCCESS;
}

static Module *loaded_from(const Module *library, const Context *context) {
    FOR_EACH_HANDLE(Module, module, HANDLE_MODULE) {
        if (module->library == library && module->context == context) {
            return module;
        }
    }
    return NULL;
}

static CUresult module_of(const void *handle, Context *context, Module **module) {
    if (handle_find(handle, HANDLE_LIBRARY) && !loaded_from(handle, context)) {
        TRY(wait_to_load(context));
    }
    Module *library = handle_find(handle, HANDLE_LIBRARY);
    if (!library) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    *module = loaded_from(library, context); // another thread may have loaded it meanwhile
    if (!*module) {
        TRY(load(&library->image, context, module));
        (*module)->library = library;
    }
    return CUDA_SUCCESS;
}

CUresult loader_resolve(const void *handle, Context *context, Function **function) {
    const Function *kernel = handle_find(handle, HANDLE_KERNEL);
    if (kernel) {
        size_t index = kernel->index;
        Module *module = NULL;
        TRY(module_of(kernel->module, context, &module));
        *function = module->functions.items[index];
    } else {
        *function = handle_find(handle, HANDLE_FUNCTION);
    }
    if (!*function || (*function)->module->context != context) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    (*function)->loaded = true;
    return CUDA_SUCCESS;
}

CUresult loader_mode(CUmoduleLoadingMode *mode) {
    return ANSWER(mode, settings.eager_loading ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING);
}

CUresult loader_module_with_options(CUmodule *module, const void *data, unsigned count,
                                    CUjit_option *names, void **values) {
    Image image = {0};
    CUresult result =
        module ? read_image(data, count, names, values, &image) : CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_SUCCESS) {
        result = wait_to_load(context_current());
    }
    if (result == CUDA_SUCCESS) {
        result = load(&image, context_current(), module);
    }
    image_free(&image);
    return result;
}

CUresult loader_module(CUmodule *module, const void *data) {
    return loader_module_with_options(module, data, 0, NULL, NULL);
}

CUresult loader_module_from_file(CUmodule *module, const char *path) {
    Blob file = path ? blob_read(path) : (Blob){0};
    CUresult result = file.bytes ? loader_module(module, file.bytes) : CUDA_ERROR_FILE_NOT_FOUND;
    free(file.bytes);
    return result;
}

CUresult loader_unload_module(CUmodule module) {
    if (handle_find(module, HANDLE_MODULE)) {
        scheduler_wait_for_context(module->context);
    }
    if (!handle_find(module, HANDLE_MODULE)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (module->library) {
        return CUDA_ERROR_NOT_PERMITTED;
    }
    module_destroy(module);
    return CUDA_SUCCESS;
}

// The image is always copied, so the library options, which offer to keep it alive, change nothing.
CUresult loader_library(CUlibrary *handle, const void *data, CUjit_option *names, void **values,
                        unsigned count, CUlibraryOption *options UNUSED,
                        void **option_values UNUSED, unsigned option_count UNUSED) {
    Image image = {0};
    Module *library = NULL;
    CUresult result =
        handle ? read_image(data, count, names, values, &image) : CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_SUCCESS) {
        result = module_create(&image, NULL, &library);
    }
    if (result != CUDA_SUCCESS) {
        image_free(&image);
        return result;
    }
    library->image = image;
    *handle = (CUlibrary)library;
    Module *module = NULL;
    bool eager = settings.eager_loading && context_check(context_current()) == CUDA_SUCCESS;
    return eager ? module_of(library, context_current(), &module) : CUDA_SUCCESS;
}

CUresult loader_library_from_file(CUlibrary *handle, const char *path, CUjit_option *names,
                                  void **values, unsigned count, CUlibraryOption *options,
                                  void **option_values, unsigned option_count) {
    Blob file = path ? blob_read(path) : (Blob){0};
    CUresult result = file.bytes ? loader_library(handle, file.bytes, names, values, count, options,
                                                  option_values, option_count)
                                 : CUDA_ERROR_FILE_NOT_FOUND;
    free(file.bytes);
    return result;
}

CUresult loader_unload_library(CUlibrary handle) {
    scheduler_wait_for_context(NULL);
    Module *library = handle_find(handle, HANDLE_LIBRARY);
    if (!library) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    FOR_EACH_HANDLE(Module, module, HANDLE_MODULE) {
        if (module->library == library) {
            module_destroy(module);
        }
    }
    module_destroy(library);
    return CUDA_SUCCESS;
}

CUresult loader_module_of_library(CUmodule *module, CUlibrary library) {
    return module ? module_of(library, context_current(), module) : CUDA_ERROR_INVALID_VALUE;
}

CUresult loader_function_of_kernel(CUfunction *function, CUkernel kernel) {
    if (!handle_find(kernel, HANDLE_KERNEL)) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    return function ? loader_resolve(kernel, context_current(), function)
                    : CUDA_ERROR_INVALID_VALUE;
}
