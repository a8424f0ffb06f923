// Loaded code. A CUmodule with its CUfunctions is code in a context. A CUlibrary with its CUkernels
// is the same thing in no context: it describes the code, and is loaded again where it is used.
#ifndef FIRSTNAN_SIM_DRIVER_CODE_MODULE_H
#define FIRSTNAN_SIM_DRIVER_CODE_MODULE_H

#include "tests/sim/common/support.h"
#include "tests/sim/driver/code/cubin.h"
#include "tests/sim/driver/code/image.h"
#include "tests/sim/driver/core/region.h"
#include "tests/sim/driver/core/stats.h"

typedef struct CUmod_st Module;
typedef struct CUfunc_st Function;

struct CUfunc_st {
    Handle handle;
    Module *module;
    size_t index;
    PtxKernelInfo info;
    KernelResources resources;
    const PtxKernel *ptx; // one of these two
    const NativeKernel *native;
    PtxParam native_param;
    bool loaded;
    struct {
        bool given;
        int value;
    } attributes[CU_FUNC_ATTRIBUTE_MAX];
    KernelStats *stats; // from its first launch
};

struct CUmod_st {
    Handle handle;
    Context *context; // NULL for a library
    Module *library;  // that it was loaded from, if any
    Image image;      // only a library keeps it
    PtxModule *ptx;
    int ptx_architecture;
    bool managed; // it has a __managed__ variable, and so all of its variables are
    LIST(Function *) functions;
    LIST(PtxSpan) variables;
};

CUresult module_create(const Image *image, Context *context, Module **created);
// No device work may be running.
void module_destroy(Module *module);

Function *module_function_named(const Module *module, const char *name);

#endif
