// Every form of memset. The width is in elements.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/transfer.h"

#define DEFINE_MEMSETS(name, Value)                                                                \
    CUresult name(CUdeviceptr address, Value value, size_t count) {                                \
        return name##_2d(address, 0, value, count, 1);                                             \
    }                                                                                              \
    CUresult name##_async(CUdeviceptr address, Value value, size_t count, CUstream stream) {       \
        return name##_2d_async(address, 0, value, count, 1, stream);                               \
    }                                                                                              \
    CUresult name##_2d(CUdeviceptr address, size_t pitch, Value value, size_t width,               \
                       size_t height) {                                                            \
        return transfer_set((MemsetWork){address, pitch, width, height, value, sizeof value},      \
                            TRANSFER_SYNCHRONOUS, NULL);                                           \
    }                                                                                              \
    CUresult name##_2d_async(CUdeviceptr address, size_t pitch, Value value, size_t width,         \
                             size_t height, CUstream stream) {                                     \
        return transfer_set((MemsetWork){address, pitch, width, height, value, sizeof value},      \
                            TRANSFER_ASYNCHRONOUS, stream);                                        \
    }

DEFINE_MEMSETS(memset_8, unsigned char)
DEFINE_MEMSETS(memset_16, unsigned short)
DEFINE_MEMSETS(memset_32, unsigned)
