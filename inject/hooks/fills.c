// The memset calls. What they write is no op's output, but it replaces what was there.
#include "inject/hooks/driver_hook.h"

static void filled(const Call *call, CUstream stream, CUDA_MEMSET_NODE_PARAMS fill) {
    observe_transfer(call->hook->name, transfer_of_fill(&fill), call_stream(call, stream));
}

#define FILLED(stream, pitch, width, rows)                                                         \
    OUTERMOST(filled(&call, stream,                                                                \
                     (CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, rows}))

#define FILL_HOOKS(bits, Value)                                                                    \
    STREAM_HOOKS(cuMemsetD##bits, _v2, 3020, _ptds, 7000,                                          \
                 (CUdeviceptr to, Value value, size_t count), (to, value, count), QUEUEING(NULL),  \
                 FILLED(NULL, 0, count, 1));                                                       \
    STREAM_HOOKS(cuMemsetD##bits##Async, , 3020, _ptsz, 7000,                                      \
                 (CUdeviceptr to, Value value, size_t count, CUstream stream),                     \
                 (to, value, count, stream), QUEUEING(stream), FILLED(stream, 0, count, 1));       \
    STREAM_HOOKS(cuMemsetD2D##bits, _v2, 3020, _ptds, 7000,                                        \
                 (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height),         \
                 (to, pitch, value, width, height), QUEUEING(NULL),                                \
                 FILLED(NULL, pitch, width, height));                                              \
    STREAM_HOOKS(                                                                                  \
        cuMemsetD2D##bits##Async, , 3020, _ptsz, 7000,                                             \
        (CUdeviceptr to, size_t pitch, Value value, size_t width, size_t height, CUstream stream), \
        (to, pitch, value, width, height, stream), QUEUEING(stream),                               \
        FILLED(stream, pitch, width, height))

FILL_HOOKS(8, unsigned char);
FILL_HOOKS(16, unsigned short);
FILL_HOOKS(32, unsigned int);
