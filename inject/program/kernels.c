#include "inject/program/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "inject/system/driver.h"
#include "inject/system/hash_table.h"
#include "inject/system/lock.h"
#include "reports/model/float_format.h"

// A kernel is described once, however often it is loaded. Its key is its name and its layout.
typedef struct {
    char *key;
    Kernel kernel;
    UT_hash_handle hh;
} NamedKernel;

typedef struct {
    CUfunction handle;
    const Kernel *kernel;
    UT_hash_handle hh;
} KnownHandle;

static Lock lock;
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

static bool query_layout(CUfunction handle, bool is_kernel, Params *params, Text *key) {
    for (Param param = {0}; query_param(handle, is_kernel, params->count, &param);) {
        snprintf(param.name, sizeof param.name, "arg%u", (unsigned)params->count);
        text_printf(key, " %zu+%zu", param.offset, param.size);
        Param *added = LIST_APPEND(params);
        if (!added) {
            return false;
        }
        *added = param;
    }
    return true;
}

// Returns why the types are unknown, or NULL if the signature fits the driver's layout.
static const char *add_types(const Params *params, const Signature *signature) {
    if (!signature->known) {
        return "its name holds no signature (extern \"C\"), so its outputs' formats are unknown";
    }
    bool fits = signature->params.count == params->count;
    for (size_t i = 0; fits && i < params->count; i++) {
        ParamType type = params->items[i].type = signature->params.items[i];
        fits = type.kind == PARAM_FLOAT || type.kind == PARAM_VALUE ||
               params->items[i].size == sizeof(CUdeviceptr);
    }
    return fits ? NULL : "its signature does not match the parameters that the driver lists";
}

// A vector type such as float4 or dim3 is larger than its scalar.
static bool is_scalar(const Param *param) {
    const ParamType *type = &param->type;
    return type->kind == PARAM_FLOAT
               ? param->size == format_scalar_bytes(type->format)
               : type->kind == PARAM_VALUE && 8 * param->size == type->integer.bits;
}

static void list_scalars(Kernel *kernel) {
    for (size_t i = 0; !kernel->unknown && i < kernel->params.count; i++) {
        if (is_scalar(&kernel->params.items[i]) && kernel->scalar_count < KERNEL_MAX_SCALARS) {
            bool is_float = kernel->params.items[i].type.kind == PARAM_FLOAT;
            kernel->float_scalars |= is_float << kernel->scalar_count;
            kernel->scalars[kernel->scalar_count++] = i;
        }
    }
}

// Takes over `key` and `params` unless it fails.
static NamedKernel *add_kernel(char *key, const char *mangled, Params params) {
    Signature signature;
    NamedKernel *entry = calloc(1, sizeof *entry);
    char *copy = strdup(mangled);
    if (!entry || !copy || !signature_parse(mangled, &signature)) {
        free(copy);
        free(entry);
        return NULL;
    }
    entry->key = key;
    entry->kernel = (Kernel){.name = signature.name,
                             .mangled = copy,
                             .unknown = add_types(&params, &signature),
                             .params = params};
    list_scalars(&entry->kernel);
    free(signature.params.items);
    HASH_ADD_KEYPTR(hh, by_name, key, strlen(key), entry);
    return entry;
}

// The driver answers a query about the wrong kind of handle with an error.
static const Kernel *describe(CUfunction handle, bool *is_kernel) {
    const char *mangled = NULL;
    *is_kernel = driver.FuncGetName(&mangled, handle) != CUDA_SUCCESS || !mangled;
    if (*is_kernel && (driver.KernelGetName(&mangled, (CUkernel)handle) || !mangled)) {
        return &unnamed;
    }
    Params params = {0};
    Text text = {0};
    text_add(&text, mangled);
    bool queried = query_layout(handle, *is_kernel, &params, &text);
    char *key = text_finish(&text);
    NamedKernel *entry = NULL;
    if (queried && key) {
        HASH_FIND_STR(by_name, key, entry);
        if (!entry && (entry = add_kernel(key, mangled, params))) {
            return &entry->kernel;
        }
    }
    free(key);
    free(params.items);
    return entry ? &entry->kernel : &out_of_memory;
}

const Kernel *kernels_identify(CUfunction handle, bool *is_kernel) {
    lock_take(&lock);
    const Kernel *kernel = describe(handle, is_kernel);
    lock_release(&lock);
    return kernel;
}

const Kernel *kernels_find(CUfunction handle) {
    if (!handle || !driver.complete) {
        return &unnamed;
    }
    lock_take(&lock);
    KnownHandle *known;
    HASH_FIND_PTR(by_handle, &handle, known);
    bool is_kernel;
    const Kernel *kernel = known ? known->kernel : describe(handle, &is_kernel);
    if (!known && kernel->mangled && (known = malloc(sizeof *known))) {
        *known = (KnownHandle){.handle = handle, .kernel = kernel};
        HASH_ADD_PTR(by_handle, handle, known);
    }
    lock_release(&lock);
    return kernel;
}

void kernels_forget_handles(void) {
    lock_take(&lock);
    KnownHandle *known = by_handle;
    HASH_CLEAR(hh, by_handle);
    while (known) {
        KnownHandle *next = known->hh.next;
        free(known);
        known = next;
    }
    lock_release(&lock);
}

const void *kernel_packed_argument(const Kernel *kernel, void **extra, size_t index) {
    const char *buffer = NULL;
    const size_t *size = NULL;
    for (void **option = extra; option && *option != CU_LAUNCH_PARAM_END; option += 2) {
        if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = option[1];
        } else if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) {
            size = option[1];
        }
    }
    const Param *param = &kernel->params.items[index];
    return buffer && size && param->offset + param->size <= *size ? buffer + param->offset : NULL;
}

// If a buffer of packed arguments holds the last argument, it holds them all.
void kernel_key_init(OpKey *key, const Kernel *kernel, Arguments arguments) {
    const Params params = kernel->params;
    op_key_init(key, kernel);
    if (params.count > 0 && !kernel_argument(kernel, arguments, params.count - 1)) {
        op_key_spoil(key);
    }
    for (size_t i = 0; i < params.count; i++) {
        size_t size = params.items[i].size;
        if (size < sizeof(uint64_t) && (!arguments.each || arguments.each[i])) {
            continue;
        }
        const void *bytes = kernel_argument(kernel, arguments, i);
        if (!bytes) {
            op_key_spoil(key);
        } else if (size == sizeof(uint64_t)) {
            op_key_add_word(key, argument_word(bytes, sizeof(uint64_t)));
        } else {
            op_key_add_bytes(key, bytes, size);
        }
    }
}

_Static_assert((int)KERNEL_MAX_SCALARS == OP_MAX_ARGUMENTS, "an op has room for them");

bool scalars_read(ScalarWords *scalars, const Kernel *kernel, Arguments arguments) {
    for (size_t i = 0, count = kernel->scalar_count; i < count; i++) {
        size_t index = kernel->scalars[i];
        const void *bytes = kernel_argument(kernel, arguments, index);
        if (!bytes) {
            return false;
        }
        scalars->words[i] = argument_word(bytes, kernel->params.items[index].size);
    }
    return true;
}

void scalars_add(Op *op, const Kernel *kernel, Arguments arguments) {
    op->kernel = scalars_read(&op->scalars, kernel, arguments) ? kernel : NULL;
}

static OpArgument decode_scalar(const Param *param, uint64_t bits) {
    const ParamType *type = &param->type;
    OpArgument argument = {.name = param->name};
    if (type->kind == PARAM_FLOAT) {
        argument.number = format_decode(type->format, bits);
    } else if (type->integer.is_unsigned) {
        argument.number = (double)bits;
        argument.is_integer = bits <= INT64_MAX;
    } else {
        uint64_t sign = UINT64_C(1) << (type->integer.bits - 1);
        argument.number = (double)(int64_t)((bits ^ sign) - sign);
        argument.is_integer = true;
    }
    return argument;
}

size_t scalars_decode(OpArgument *decoded, const Kernel *kernel, const ScalarWords *scalars) {
    for (size_t i = 0; i < kernel->scalar_count; i++) {
        decoded[i] = decode_scalar(&kernel->params.items[kernel->scalars[i]], scalars->words[i]);
    }
    return kernel->scalar_count;
}

size_t scalars_decode_floats(double floats[RESULT_MAX_FACTORS], const Kernel *kernel,
                             const ScalarWords *scalars) {
    size_t count = 0;
    for (unsigned left = kernel->float_scalars; left && count < RESULT_MAX_FACTORS;
         left &= left - 1) {
        size_t at = __builtin_ctz(left);
        FloatFormat format = kernel->params.items[kernel->scalars[at]].type.format;
        floats[count++] = format_decode(format, scalars->words[at]);
    }
    return count;
}
