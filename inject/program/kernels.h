// What is known of each kernel that the program launches, and of one launch's arguments.
#ifndef FIRSTNAN_INJECT_PROGRAM_KERNELS_H
#define FIRSTNAN_INJECT_PROGRAM_KERNELS_H

#include <cuda.h>

#include "inject/program/signature.h"

typedef struct {
    ParamType type;
    size_t offset, size; // in the packed arguments
    char name[16];       // "arg0", "arg1", ...
} Param;

typedef LIST(Param) Params;

// Never changed or freed.
typedef struct {
    const char *name;
    const char *mangled; // NULL when the driver did not describe it
    const char *unknown; // why its parameters' types are not known, or NULL
    Params params;
} Kernel;

// As cuLaunchKernel takes them: a pointer to each argument, or all packed into one buffer.
typedef struct {
    void **each;
    void **extra;
} Arguments;

// `handle` is a CUfunction, or a CUkernel cast to one. Never NULL.
const Kernel *kernels_find(CUfunction handle);

// The same without the cache, and which of the two the handle is.
const Kernel *kernels_identify(CUfunction handle, bool *is_kernel);

// The driver may now give a known handle to another kernel.
void kernels_forget_handles(void);

// The bytes of one argument, or NULL if the launch lacks them.
const void *kernel_argument(const Kernel *kernel, Arguments arguments, size_t index);

#endif
