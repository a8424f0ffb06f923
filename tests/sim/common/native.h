// Native kernels: C functions that a stand-in library has the simulated device run. They travel in
// a fatbin without PTX and take one struct, so to a preload they are as opaque as NVIDIA's own.
#ifndef FIRSTNAN_SIM_COMMON_NATIVE_H
#define FIRSTNAN_SIM_COMMON_NATIVE_H

#include "tests/sim/common/fatbin.h"

#include <stdbool.h>
#include <stddef.h>

#define NATIVE_MAGIC 0x00564954414E7F7FULL

// A running kernel's only way to device memory. After a bad access the launch has failed: reads
// give zeros and writes are dropped.
typedef struct NativeDevice NativeDevice;
struct NativeDevice {
    void (*read)(NativeDevice *device, uint64_t address, void *to, size_t size, size_t alignment);
    void (*write)(NativeDevice *device, uint64_t address, const void *from, size_t size,
                  size_t alignment);
    bool failed;
    bool plant_nan; // the kernel should store one NaN, and then clear this
};

typedef struct {
    const char *name;
    size_t param_bytes;
    void (*run)(NativeDevice *device, const void *params);
} NativeKernel;

typedef struct {
    uint64_t magic;
    const NativeKernel *kernels;
    size_t count;
} NativeCode;

typedef struct {
    FatbinHeader header;
    FatbinEntry entry;
    NativeCode code;
} NativeFatbin;

#endif
