// The memset calls. What they write is no op's output, but it replaces what was there.
#include "inject/hooks/driver_hook.h"

static void filled(CUdeviceptr to, size_t pitch, size_t row_bytes, size_t rows) {
    if (rows == 1 || pitch == row_bytes) {
        observe_overwrite(extent_at(to, row_bytes * rows));
    }
}

#define FILL_HOOKS(bits, Value)                                                                    \
    STREAM_HOOKS(cuMemsetD##bits, _v2, 3020, _ptds, 7000,                                          \
                 (CUdeviceptr to, Value value, size_t count), (to, value, count), QUEUEING(NULL),  \
                 OUTERMOST(filled(to, 0, count * sizeof value, 1)));                               \
    STREAM_HOOKS(cuMemsetD##bits##Async, , 3020, _ptsz, 7000,                                      \
                 (CUdeviceptr to, Value value, size_t count, CUstream stream),                     \
                 (to, value, count, stream), QUEUEING(stream),                                     \
                 OUTERMOST(filled(to, 0, count * sizeof value, 1)));                               \
    STREAM_HOOKS(cuMemsetD2D##bits, _v2, 3020, _ptds, 7000,                                        \
                 (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height),         \
                 (to, pitch, value, width, height), QUEUEING(NULL),                                \
                 OUTERMOST(filled(to, pitch, width * sizeof value, height)));                      \
    STREAM_HOOKS(                                                                                  \
        cuMemsetD2D##bits##Async, , 3020, _ptsz, 7000,                                             \
        (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, CUstream stream), \
        (to, pitch, value, width, height, stream), QUEUEING(stream),                               \
        OUTERMOST(filled(to, pitch, width * sizeof value, height)))

FILL_HOOKS(8, unsigned char);
FILL_HOOKS(16, unsigned short);
FILL_HOOKS(32, unsigned int);
