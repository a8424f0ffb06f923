// A user's own preload. It counts the launches that are linked to it, and reaches the driver by a
// handle, which is the way that could loop through firstnan for ever.
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <stdio.h>

static int launches;

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra) {
    void *real = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernelEx");
    launches++;
    return ((PFN_cuLaunchKernelEx_v11060)real)(config, f, kernelParams, extra);
}

__attribute__((destructor)) static void print_count(void) {
    if (launches > 0) {
        fprintf(stderr, "the user's preload saw %d launches\n", launches);
    }
}
