// Attributes and occupancy of a kernel that the program names by its host address.
#include "tests/sim/runtime/calls.h"

Status function_find(CUfunction *function, const void *host) {
    CUkernel kernel = NULL;
    TRY(registry_kernel(&kernel, host));
    return driver->cuKernelGetFunction(function, kernel);
}

Status function_name(const char **name, const void *host) {
    CUkernel kernel = NULL;
    TRY(registry_kernel(&kernel, host));
    return driver->cuKernelGetName(name, kernel);
}

Status function_param(const void *host, size_t index, size_t *offset, size_t *size) {
    CUkernel kernel = NULL;
    TRY(registry_kernel(&kernel, host));
    return driver->cuKernelGetParamInfo(kernel, index, offset, size);
}

static int attribute_of(CUfunction function, CUfunction_attribute attribute) {
    int value = 0;
    driver->cuFuncGetAttribute(&value, attribute, function);
    return value;
}

Status function_attributes(struct cudaFuncAttributes *attributes, const void *host) {
    if (!attributes) {
        return cudaErrorInvalidValue;
    }
    CUfunction function = NULL;
    TRY(function_find(&function, host));
#define ATTRIBUTE(name) attribute_of(function, CU_FUNC_ATTRIBUTE_##name)
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = ATTRIBUTE(SHARED_SIZE_BYTES),
        .constSizeBytes = ATTRIBUTE(CONST_SIZE_BYTES),
        .localSizeBytes = ATTRIBUTE(LOCAL_SIZE_BYTES),
        .maxThreadsPerBlock = ATTRIBUTE(MAX_THREADS_PER_BLOCK),
        .numRegs = ATTRIBUTE(NUM_REGS),
        .ptxVersion = ATTRIBUTE(PTX_VERSION),
        .binaryVersion = ATTRIBUTE(BINARY_VERSION),
        .maxDynamicSharedSizeBytes = ATTRIBUTE(MAX_DYNAMIC_SHARED_SIZE_BYTES),
        .preferredShmemCarveout = ATTRIBUTE(PREFERRED_SHARED_MEMORY_CARVEOUT),
    };
    return cudaSuccess;
}

Status function_set_attribute(const void *host, CUfunction_attribute attribute, int value) {
    CUfunction function = NULL;
    TRY(function_find(&function, host));
    return driver->cuFuncSetAttribute(function, attribute, value);
}

Status function_set_cache_config(const void *host, CUfunc_cache config) {
    CUfunction function = NULL;
    TRY(function_find(&function, host));
    return driver->cuFuncSetCacheConfig(function, config);
}

Status function_blocks_with_flags(int *blocks, const void *host, int threads, size_t shared_bytes,
                                  unsigned flags) {
    CUfunction function = NULL;
    TRY(function_find(&function, host));
    return driver->cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                        shared_bytes, flags);
}

Status function_blocks(int *blocks, const void *host, int threads, size_t shared_bytes) {
    return function_blocks_with_flags(blocks, host, threads, shared_bytes, cudaOccupancyDefault);
}

Status function_shared_bytes(size_t *bytes, const void *host, int blocks, int threads) {
    CUfunction function = NULL;
    TRY(function_find(&function, host));
    return driver->cuOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, threads);
}
