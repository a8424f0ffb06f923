// Every form of single copy, each put in terms of one Transfer.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/transfer.h"

#define UNIFIED CU_MEMORYTYPE_UNIFIED
#define DEVICE CU_MEMORYTYPE_DEVICE
#define HOST CU_MEMORYTYPE_HOST

#define DEFINE_LINEAR_COPIES(name, To, to_type, From, from_type)                                   \
    CUresult name(To to, From from, size_t size) {                                                 \
        return transfer_copy(                                                                      \
            transfer_linear((uint64_t)to, to_type, (uint64_t)from, from_type, size),               \
            TRANSFER_SYNCHRONOUS, NULL);                                                           \
    }                                                                                              \
    CUresult name##_async(To to, From from, size_t size, CUstream stream) {                        \
        return transfer_copy(                                                                      \
            transfer_linear((uint64_t)to, to_type, (uint64_t)from, from_type, size),               \
            TRANSFER_ASYNCHRONOUS, stream);                                                        \
    }

DEFINE_LINEAR_COPIES(copy_unified, CUdeviceptr, UNIFIED, CUdeviceptr, UNIFIED)
DEFINE_LINEAR_COPIES(copy_to_device, CUdeviceptr, DEVICE, const void *, HOST)
DEFINE_LINEAR_COPIES(copy_to_host, void *, HOST, CUdeviceptr, DEVICE)
DEFINE_LINEAR_COPIES(copy_on_device, CUdeviceptr, DEVICE, CUdeviceptr, DEVICE)

CUresult copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                   size_t size) {
    TRY(context_check(to_context));
    TRY(context_check(from_context));
    return copy_on_device(to, from, size);
}

CUresult copy_peer_async(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                         CUcontext from_context, size_t size, CUstream stream) {
    TRY(context_check(to_context));
    TRY(context_check(from_context));
    return copy_on_device_async(to, from, size, stream);
}

// The 2D, 3D and peer descriptions are different types with the same field names.
#define END(copy, side, z, rows)                                                                   \
    (CopyEnd) {                                                                                    \
        .address = ((copy)->side##MemoryType == HOST ? (uintptr_t)(copy)->side##Host               \
                                                     : (copy)->side##Device) +                     \
                   ((z) * (rows) + (copy)->side##Y) * (copy)->side##Pitch +                        \
                   (copy)->side##XInBytes,                                                         \
        .pitch = (copy)->side##Pitch, .slice_pitch = (rows) * (copy)->side##Pitch                  \
    }
#define TRANSFER(copy, to, from, depth)                                                            \
    (Transfer) {                                                                                   \
        {to, from, (copy)->WidthInBytes, (copy)->Height, depth}, (copy)->dstMemoryType,            \
            (copy)->srcMemoryType                                                                  \
    }
#define PLANE(copy) TRANSFER(copy, END(copy, dst, (size_t)0, 0), END(copy, src, (size_t)0, 0), 1)
#define VOLUME(copy)                                                                               \
    TRANSFER(copy, END(copy, dst, (copy)->dstZ, (copy)->dstHeight),                                \
             END(copy, src, (copy)->srcZ, (copy)->srcHeight), (copy)->Depth)

#define DEFINE_SHAPED_COPIES(name, Description, SHAPE)                                             \
    CUresult name(const Description *copy) {                                                       \
        return copy ? transfer_copy(SHAPE(copy), TRANSFER_SYNCHRONOUS, NULL)                       \
                    : CUDA_ERROR_INVALID_VALUE;                                                    \
    }                                                                                              \
    CUresult name##_async(const Description *copy, CUstream stream) {                              \
        return copy ? transfer_copy(SHAPE(copy), TRANSFER_ASYNCHRONOUS, stream)                    \
                    : CUDA_ERROR_INVALID_VALUE;                                                    \
    }

DEFINE_SHAPED_COPIES(copy_2d, CUDA_MEMCPY2D, PLANE)
DEFINE_SHAPED_COPIES(copy_3d, CUDA_MEMCPY3D, VOLUME)
DEFINE_SHAPED_COPIES(copy_3d_peer, CUDA_MEMCPY3D_PEER, VOLUME)

Transfer transfer_of_volume(const CUDA_MEMCPY3D *copy) {
    return VOLUME(copy);
}
