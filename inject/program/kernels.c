#include "inject/program/kernels.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

#include "inject/system/driver.h"

// A mangled name fixes the parameters, so a kernel is described once however often it is loaded.
typedef struct {
    char *mangled;
    Kernel kernel;
    UT_hash_handle hh;
} NamedKernel;

typedef struct {
    CUfunction handle;
    const Kernel *kernel;
    UT_hash_handle hh;
} KnownHandle;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static NamedKernel *by_name;
static KnownHandle *by_handle;

static const Kernel unnamed = {.name = "(unnamed kernel)",
                               .unknown = "the driver did not give the kernel's name"};
static const Kernel out_of_memory = {.name = "(unnamed kernel)",
                                     .unknown = "firstnan ran out of host memory"};

static bool query_param(CUfunction handle, bool is_kernel, size_t index, Param *param) {
    CUresult status =
        is_kernel ? driver.KernelGetParamInfo((CUkernel)handle, index, &param->offset, &param->size)
                  : driver.FuncGetParamInfo(handle, index, &param->offset, &param->size);
    return status == CUDA_SUCCESS;
}

// Gives the reason when the signature and the driver's layout cannot be joined.
static const char *join_params(Kernel *kernel, const Signature *signature, CUfunction handle,
                               bool is_kernel) {
    const char *mismatch = "its signature does not match the parameters that the driver lists";
    if (!signature->known) {
        return "its name holds no signature (extern \"C\"), so its outputs' formats are unknown";
    }
    for (size_t i = 0; i < signature->params.count; i++) {
        Param *param = LIST_APPEND(&kernel->params);
        if (!param) {
            return out_of_memory.unknown;
        }
        param->type = signature->params.items[i];
        snprintf(param->name, sizeof param->name, "arg%u", (unsigned)i);
        bool is_pointer = param->type.kind != PARAM_FLOAT && param->type.kind != PARAM_VALUE;
        if (!query_param(handle, is_kernel, i, param) ||
            (is_pointer && param->size != sizeof(CUdeviceptr))) {
            return mismatch;
        }
    }
    return query_param(handle, is_kernel, signature->params.count, &(Param){0}) ? mismatch : NULL;
}

static const Kernel *add_kernel(const char *mangled, CUfunction handle, bool is_kernel) {
    Signature signature;
    NamedKernel *entry = calloc(1, sizeof *entry);
    if (!entry || !(entry->mangled = strdup(mangled)) || !signature_parse(mangled, &signature)) {
        free(entry ? entry->mangled : NULL);
        free(entry);
        return &out_of_memory;
    }
    entry->kernel.name = signature.name;
    entry->kernel.unknown = join_params(&entry->kernel, &signature, handle, is_kernel);
    free(signature.params.items);
    HASH_ADD_STR(by_name, mangled, entry);
    return &entry->kernel;
}

// The driver answers a query about the wrong kind of handle with an error.
static const Kernel *describe(CUfunction handle) {
    const char *mangled = NULL;
    bool is_kernel = driver.FuncGetName(&mangled, handle) != CUDA_SUCCESS || !mangled;
    if (is_kernel &&
        (driver.KernelGetName(&mangled, (CUkernel)handle) != CUDA_SUCCESS || !mangled)) {
        return &unnamed;
    }
    NamedKernel *entry;
    HASH_FIND_STR(by_name, mangled, entry);
    return entry ? &entry->kernel : add_kernel(mangled, handle, is_kernel);
}

const Kernel *kernels_find(CUfunction handle) {
    if (!handle || !driver.complete) {
        return &unnamed;
    }
    pthread_mutex_lock(&lock);
    KnownHandle *known;
    HASH_FIND_PTR(by_handle, &handle, known);
    const Kernel *kernel = known ? known->kernel : describe(handle);
    if (!known && kernel != &unnamed && (known = malloc(sizeof *known))) {
        *known = (KnownHandle){.handle = handle, .kernel = kernel};
        HASH_ADD_PTR(by_handle, handle, known);
    }
    pthread_mutex_unlock(&lock);
    return kernel;
}

void kernels_forget_handles(void) {
    pthread_mutex_lock(&lock);
    KnownHandle *known = by_handle;
    HASH_CLEAR(hh, by_handle);
    while (known) {
        KnownHandle *next = known->hh.next;
        free(known);
        known = next;
    }
    pthread_mutex_unlock(&lock);
}

const void *kernel_argument(const Kernel *kernel, Arguments arguments, size_t index) {
    if (arguments.each) {
        return arguments.each[index];
    }
    const char *buffer = NULL;
    const size_t *size = NULL;
    for (void **option = arguments.extra; option && *option != CU_LAUNCH_PARAM_END; option += 2) {
        if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = option[1];
        } else if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) {
            size = option[1];
        }
    }
    const Param *param = &kernel->params.items[index];
    return buffer && size && param->offset + param->size <= *size ? buffer + param->offset : NULL;
}
