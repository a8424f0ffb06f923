// Launches kernels. Like NVIDIA's runtime, it hands the driver a CUkernel in place of a CUfunction.
#include "tests/sim/runtime/calls.h"

#include <limits.h>

enum {
    MAX_BLOCK_THREADS = 1024,
    MAX_BLOCK_Z = 64,
    MAX_GRID_YZ = 65535
};

typedef struct {
    dim3 grid, block;
    size_t shared_bytes;
    CUstream stream;
} Configuration;

// A stack, because working out one launch's arguments may launch another kernel.
static _Thread_local Configuration configurations[16];
static _Thread_local size_t depth;

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                            CUstream stream) {
    if (depth == COUNT_OF(configurations)) {
        sim_complain("launches are nested too deeply in one another's arguments");
        return entry_finish(cudaErrorNotSupported);
    }
    configurations[depth++] = (Configuration){grid, block, shared_bytes, stream};
    return cudaSuccess;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                              CUstream *stream) {
    if (!depth) {
        return entry_finish(cudaErrorMissingConfiguration);
    }
    const Configuration *top = &configurations[--depth];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return cudaSuccess;
}

static Status prepare(const void *host, dim3 grid, dim3 block, size_t shared_bytes,
                      CUfunction *function) {
    CUkernel kernel = NULL;
    TRY(registry_kernel(&kernel, host));
    *function = (CUfunction)kernel;
    double threads = (double)block.x * block.y * block.z;
    if (threads < 1 || threads > MAX_BLOCK_THREADS || block.z > MAX_BLOCK_Z || !grid.x || !grid.y ||
        !grid.z || grid.x > INT_MAX || grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ) {
        return cudaErrorInvalidConfiguration;
    }
    return shared_bytes <= UINT_MAX ? cudaSuccess : cudaErrorInvalidValue;
}

Status launch_kernel(const void *host, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                     CUstream stream) {
    CUfunction function = NULL;
    TRY(prepare(host, grid, block, shared_bytes, &function));
    return driver->cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                  shared_bytes, stream, arguments, NULL);
}

Status launch_cooperative(const void *host, dim3 grid, dim3 block, void **arguments,
                          size_t shared_bytes, CUstream stream) {
    CUfunction function = NULL;
    TRY(prepare(host, grid, block, shared_bytes, &function));
    return driver->cuLaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x, block.y,
                                             block.z, shared_bytes, stream, arguments);
}

Status launch_configured(const cudaLaunchConfig_t *given, const void *host, void **arguments) {
    _Static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute), "they are one layout");
    if (!given) {
        return cudaErrorInvalidValue;
    }
    dim3 grid = given->gridDim;
    dim3 block = given->blockDim;
    CUfunction function = NULL;
    TRY(prepare(host, grid, block, given->dynamicSmemBytes, &function));
    CUlaunchConfig config = {grid.x,
                             grid.y,
                             grid.z,
                             block.x,
                             block.y,
                             block.z,
                             given->dynamicSmemBytes,
                             given->stream,
                             (CUlaunchAttribute *)given->attrs,
                             given->numAttrs};
    return driver->cuLaunchKernelEx(&config, function, arguments, NULL);
}
