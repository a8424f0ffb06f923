// Turns each kind of cudaMemcpy into the driver call for its direction.
#include "tests/sim/runtime/calls.h"

static const struct {
    CUmemorytype to, from;
} directions[] = {
    [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

static Status check_kind(CopyKind kind) {
    return kind < COUNT_OF(directions) ? cudaSuccess : cudaErrorInvalidMemcpyDirection;
}

Status copy_linear(CUdeviceptr to, CUdeviceptr from, size_t size, CopyKind kind) {
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return driver->cuMemcpyHtoD(to, (const void *)from, size);
    case cudaMemcpyDeviceToHost:
        return driver->cuMemcpyDtoH((void *)to, from, size);
    case cudaMemcpyDeviceToDevice:
        return driver->cuMemcpyDtoD(to, from, size);
    default:
        TRY(check_kind(kind));
        return driver->cuMemcpy(to, from, size);
    }
}

Status copy_linear_async(CUdeviceptr to, CUdeviceptr from, size_t size, CopyKind kind,
                         CUstream stream) {
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return driver->cuMemcpyHtoDAsync(to, (const void *)from, size, stream);
    case cudaMemcpyDeviceToHost:
        return driver->cuMemcpyDtoHAsync((void *)to, from, size, stream);
    case cudaMemcpyDeviceToDevice:
        return driver->cuMemcpyDtoDAsync(to, from, size, stream);
    default:
        TRY(check_kind(kind));
        return driver->cuMemcpyAsync(to, from, size, stream);
    }
}

Status copy_peer(CUdeviceptr to, int to_device, CUdeviceptr from, int from_device, size_t size) {
    CUcontext to_context = NULL, from_context = NULL;
    TRY(driver->cuDevicePrimaryCtxRetain(&to_context, to_device));
    TRY(driver->cuDevicePrimaryCtxRetain(&from_context, from_device));
    return driver->cuMemcpyPeer(to, to_context, from, from_context, size);
}

Status copy_peer_async(CUdeviceptr to, int to_device, CUdeviceptr from, int from_device,
                       size_t size, CUstream stream) {
    CUcontext to_context = NULL, from_context = NULL;
    TRY(driver->cuDevicePrimaryCtxRetain(&to_context, to_device));
    TRY(driver->cuDevicePrimaryCtxRetain(&from_context, from_device));
    return driver->cuMemcpyPeerAsync(to, to_context, from, from_context, size, stream);
}

static Status within_symbol(const void *symbol, size_t size, size_t offset, CUdeviceptr *address) {
    size_t room = 0;
    TRY(registry_variable(symbol, address, &room));
    *address += offset;
    return offset <= room && size <= room - offset ? cudaSuccess : cudaErrorInvalidValue;
}

Status copy_to_symbol(const void *symbol, CUdeviceptr from, size_t size, size_t offset,
                      CopyKind kind) {
    CUdeviceptr to = 0;
    TRY(within_symbol(symbol, size, offset, &to));
    return copy_linear(to, from, size, kind);
}

Status copy_to_symbol_async(const void *symbol, CUdeviceptr from, size_t size, size_t offset,
                            CopyKind kind, CUstream stream) {
    CUdeviceptr to = 0;
    TRY(within_symbol(symbol, size, offset, &to));
    return copy_linear_async(to, from, size, kind, stream);
}

Status copy_from_symbol(CUdeviceptr to, const void *symbol, size_t size, size_t offset,
                        CopyKind kind) {
    CUdeviceptr from = 0;
    TRY(within_symbol(symbol, size, offset, &from));
    return copy_linear(to, from, size, kind);
}

Status copy_from_symbol_async(CUdeviceptr to, const void *symbol, size_t size, size_t offset,
                              CopyKind kind, CUstream stream) {
    CUdeviceptr from = 0;
    TRY(within_symbol(symbol, size, offset, &from));
    return copy_linear_async(to, from, size, kind, stream);
}

// Only the field that the memory type selects is filled, so a reader of the wrong one gets null.
#define SET_END(copy, side, type, pointer, pitch)                                                  \
    do {                                                                                           \
        (copy)->side##MemoryType = (type);                                                         \
        (copy)->side##Host = (type) == CU_MEMORYTYPE_HOST ? (pointer) : NULL;                      \
        (copy)->side##Device = (type) == CU_MEMORYTYPE_HOST ? 0 : (uintptr_t)(pointer);            \
        (copy)->side##Pitch = (pitch);                                                             \
    } while (0)

static Status describe_2d(CUDA_MEMCPY2D *copy, void *to, size_t to_pitch, const void *from,
                          size_t from_pitch, CopyKind kind) {
    TRY(check_kind(kind));
    SET_END(copy, dst, directions[kind].to, to, to_pitch);
    SET_END(copy, src, directions[kind].from, from, from_pitch);
    bool fits = copy->WidthInBytes <= to_pitch && copy->WidthInBytes <= from_pitch;
    return fits || copy->Height <= 1 ? cudaSuccess : cudaErrorInvalidPitchValue;
}

Status copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
               size_t height, CopyKind kind) {
    CUDA_MEMCPY2D copy = {.WidthInBytes = width, .Height = height};
    TRY(describe_2d(&copy, to, to_pitch, from, from_pitch, kind));
    return driver->cuMemcpy2DUnaligned(&copy);
}

Status copy_2d_async(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t height, CopyKind kind, CUstream stream) {
    CUDA_MEMCPY2D copy = {.WidthInBytes = width, .Height = height};
    TRY(describe_2d(&copy, to, to_pitch, from, from_pitch, kind));
    return driver->cuMemcpy2DAsync(&copy, stream);
}

Status copy_describe_3d(CUDA_MEMCPY3D *copy, const struct cudaMemcpy3DParms *given) {
    if (!given || given->srcArray || given->dstArray) {
        return cudaErrorInvalidValue; // no call here makes an array
    }
    TRY(check_kind(given->kind));
    *copy = (CUDA_MEMCPY3D){.srcXInBytes = given->srcPos.x,
                            .srcY = given->srcPos.y,
                            .srcZ = given->srcPos.z,
                            .srcHeight = given->srcPtr.ysize,
                            .dstXInBytes = given->dstPos.x,
                            .dstY = given->dstPos.y,
                            .dstZ = given->dstPos.z,
                            .dstHeight = given->dstPtr.ysize,
                            .WidthInBytes = given->extent.width,
                            .Height = given->extent.height,
                            .Depth = given->extent.depth};
    SET_END(copy, dst, directions[given->kind].to, given->dstPtr.ptr, given->dstPtr.pitch);
    SET_END(copy, src, directions[given->kind].from, given->srcPtr.ptr, given->srcPtr.pitch);
    return cudaSuccess;
}

Status copy_3d(const struct cudaMemcpy3DParms *given) {
    CUDA_MEMCPY3D copy;
    TRY(copy_describe_3d(&copy, given));
    return driver->cuMemcpy3D(&copy);
}

Status copy_3d_async(const struct cudaMemcpy3DParms *given, CUstream stream) {
    CUDA_MEMCPY3D copy;
    TRY(copy_describe_3d(&copy, given));
    return driver->cuMemcpy3DAsync(&copy, stream);
}
