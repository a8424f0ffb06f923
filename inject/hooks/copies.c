// The copy calls. A copy is no op, but it carries NaN and Inf from one place to another, and one
// that reaches the host is a wait. Copies among CUDA arrays and the host touch no linear device
// memory, and need no hook unless the host reads their result.
#include "inject/hooks/driver_hook.h"

// One side of a copy, as slices of rows. An array has no address, and gives an empty extent.
typedef struct {
    uint64_t address;
    size_t pitch, slice_pitch;
} Side;

typedef struct {
    size_t row_bytes, rows, slices;
} Shape;

static Extent side_extent(Side side, Shape shape) {
    if (!side.address || !shape.row_bytes || !shape.rows || !shape.slices) {
        return (Extent){0};
    }
    return extent_at(side.address, (shape.slices - 1) * side.slice_pitch +
                                       (shape.rows - 1) * side.pitch + shape.row_bytes);
}

static bool is_dense(Extent extent, Shape shape) {
    size_t bytes = extent.end - extent.begin;
    return bytes == 0 || bytes == shape.row_bytes * shape.rows * shape.slices;
}

static void copied_shape(const Call *call, Side to, Side from, Shape shape) {
    if (!call->is_outermost) {
        return;
    }
    Transfer transfer = {.to = side_extent(to, shape), .from = side_extent(from, shape)};
    transfer.dense = is_dense(transfer.to, shape) && is_dense(transfer.from, shape);
    observe_copy(transfer);
}

static void copied(const Call *call, uint64_t to, uint64_t from, size_t bytes) {
    copied_shape(call, (Side){.address = to}, (Side){.address = from}, (Shape){bytes, 1, 1});
}

#define COPYING(to, stream)                                                                        \
    OUTERMOST(observe_copy_begin((uint64_t)(to), call_stream(&call, stream)))

// The waiting and the asynchronous form. `kind` is what follows "cuMemcpy" in their names.
#define COPY_HOOKS(kind, suffix, version, params, args, to, after)                                 \
    STREAM_HOOKS(cuMemcpy##kind, suffix, version, _ptds, 7000, params, args, COPYING(to, NULL),    \
                 after);                                                                           \
    STREAM_HOOKS(cuMemcpy##kind##Async, suffix, version, _ptsz, 7000,                              \
                 (HOOK_UNPACK params, CUstream stream), (HOOK_UNPACK args, stream),                \
                 COPYING(to, stream), after)

// Linear copies

COPY_HOOKS(, , 4000, (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes), to,
           copied(&call, to, from, bytes));
COPY_HOOKS(DtoD, _v2, 3020, (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes), to,
           copied(&call, to, from, bytes));
COPY_HOOKS(HtoD, _v2, 3020, (CUdeviceptr to, const void *from, size_t bytes), (to, from, bytes), to,
           copied(&call, to, (uintptr_t)from, bytes));
COPY_HOOKS(DtoH, _v2, 3020, (void *to, CUdeviceptr from, size_t bytes), (to, from, bytes), to,
           copied(&call, (uintptr_t)to, from, bytes));
COPY_HOOKS(Peer, , 4000,
           (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
            size_t bytes),
           (to, to_context, from, from_context, bytes), to, copied(&call, to, from, bytes));
COPY_HOOKS(AtoH, _v2, 3020, (void *to, CUarray from, size_t offset, size_t bytes),
           (to, from, offset, bytes), to, copied(&call, (uintptr_t)to, 0, bytes));
STREAM_HOOKS(cuMemcpyAtoD, _v2, 3020, _ptds, 7000,
             (CUdeviceptr to, CUarray from, size_t offset, size_t bytes), (to, from, offset, bytes),
             COPYING(to, NULL), copied(&call, to, 0, bytes));

// Pitched copies

static Side pitched_side(CUmemorytype type, const void *host, CUdeviceptr device, size_t pitch,
                         size_t slice_rows, size_t x_bytes, size_t y, size_t z) {
    if (type == CU_MEMORYTYPE_ARRAY) {
        return (Side){0};
    }
    uint64_t base = type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device;
    return (Side){base + (z * slice_rows + y) * pitch + x_bytes, pitch, slice_rows * pitch};
}

// The three structs name their fields alike, each with the prefix `src` or `dst`.
#define SIDE(copy, side, slice_rows, z)                                                            \
    pitched_side((copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device,               \
                 (copy)->side##Pitch, slice_rows, (copy)->side##XInBytes, (copy)->side##Y, z)
#define COPIED_2D(copy)                                                                            \
    copied_shape(&call, SIDE(copy, dst, 0, 0), SIDE(copy, src, 0, 0),                              \
                 (Shape){(copy)->WidthInBytes, (copy)->Height, 1})
#define COPIED_3D(copy)                                                                            \
    copied_shape(&call, SIDE(copy, dst, (copy)->dstHeight, (copy)->dstZ),                          \
                 SIDE(copy, src, (copy)->srcHeight, (copy)->srcZ),                                 \
                 (Shape){(copy)->WidthInBytes, (copy)->Height, (copy)->Depth})

COPY_HOOKS(2D, _v2, 3020, (const CUDA_MEMCPY2D *copy), (copy), 0, COPIED_2D(copy));
COPY_HOOKS(3D, _v2, 3020, (const CUDA_MEMCPY3D *copy), (copy), 0, COPIED_3D(copy));
COPY_HOOKS(3DPeer, , 4000, (const CUDA_MEMCPY3D_PEER *copy), (copy), 0, COPIED_3D(copy));
STREAM_HOOKS(cuMemcpy2DUnaligned, _v2, 3020, _ptds, 7000, (const CUDA_MEMCPY2D *copy), (copy),
             COPYING(0, NULL), COPIED_2D(copy));

// Batches

#if CUDA_VERSION >= 12080
static void copied_batch(const Call *call, const CUdeviceptr *to, const CUdeviceptr *from,
                         const size_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        copied(call, to[i], from[i], bytes[i]);
    }
}

static Side batch_side(const CUmemcpy3DOperand *operand, CUextent3D extent) {
    size_t pitch = operand->op.ptr.rowLength ? operand->op.ptr.rowLength : extent.width;
    size_t rows = operand->op.ptr.layerHeight ? operand->op.ptr.layerHeight : extent.height;
    return (Side){operand->op.ptr.ptr, pitch, rows * pitch};
}

// Between two pointers an element is a byte. Only an array knows the size of its own.
static void copied_3d_batch(const Call *call, const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count) {
    for (const CUDA_MEMCPY3D_BATCH_OP *copy = copies; copy < copies + count; copy++) {
        if (copy->src.type == CU_MEMCPY_OPERAND_TYPE_POINTER &&
            copy->dst.type == CU_MEMCPY_OPERAND_TYPE_POINTER) {
            copied_shape(call, batch_side(&copy->dst, copy->extent),
                         batch_side(&copy->src, copy->extent),
                         (Shape){copy->extent.width, copy->extent.height, copy->extent.depth});
        }
    }
}

STREAM_HOOKS(cuMemcpyBatchAsync, , 12080, _ptsz, 12080,
             (CUdeviceptr * to, CUdeviceptr *from, size_t *bytes, size_t count,
              CUmemcpyAttributes *attributes, size_t *firsts, size_t attribute_count,
              size_t *failed, CUstream stream),
             (to, from, bytes, count, attributes, firsts, attribute_count, failed, stream),
             COPYING(0, stream), copied_batch(&call, to, from, bytes, count));
STREAM_HOOKS(cuMemcpy3DBatchAsync, , 12080, _ptsz, 12080,
             (size_t count, CUDA_MEMCPY3D_BATCH_OP *copies, size_t *failed,
              unsigned long long flags, CUstream stream),
             (count, copies, failed, flags, stream), COPYING(0, stream),
             copied_3d_batch(&call, copies, count));
#endif

#if CUDA_VERSION >= 13000
STREAM_HOOKS(cuMemcpyBatchAsync, _v2, 13000, _ptsz, 13000,
             (CUdeviceptr * to, CUdeviceptr *from, size_t *bytes, size_t count,
              CUmemcpyAttributes *attributes, size_t *firsts, size_t attribute_count,
              CUstream stream),
             (to, from, bytes, count, attributes, firsts, attribute_count, stream),
             COPYING(0, stream), copied_batch(&call, to, from, bytes, count));
STREAM_HOOKS(cuMemcpy3DBatchAsync, _v2, 13000, _ptsz, 13000,
             (size_t count, CUDA_MEMCPY3D_BATCH_OP *copies, unsigned long long flags,
              CUstream stream),
             (count, copies, flags, stream), COPYING(0, stream),
             copied_3d_batch(&call, copies, count));
#endif
