// Batched copies. All of a batch is checked before any of it is queued.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/transfer.h"
#include "tests/sim/driver/work/stream.h"

#include <stdlib.h>

#if CUDA_VERSION >= 12080

typedef struct {
    Transfer transfer;
    CUmemcpySrcAccessOrder order;
} Item;

static CUresult check_items(Item *items, size_t count, size_t *failed) {
    for (size_t i = 0; i < count; i++) {
        ANSWER_IF_ASKED(failed, i);
        TRY(transfer_check(&items[i].transfer));
        if (items[i].order < CU_MEMCPY_SRC_ACCESS_ORDER_STREAM ||
            items[i].order > CU_MEMCPY_SRC_ACCESS_ORDER_ANY) {
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    ANSWER_IF_ASKED(failed, SIZE_MAX);
    return CUDA_SUCCESS;
}

// Frees the items. The copies of a batch have no order among themselves, so they get a seeded one.
static CUresult submit_items(Item *items, size_t count, size_t *failed, CUstream handle) {
    Stream *stream = NULL;
    CUresult result = stream_use(handle, &stream);
    if (result == CUDA_SUCCESS) {
        result = stream->role == QUEUE_LEGACY ? CUDA_ERROR_INVALID_VALUE
                                              : check_items(items, count, failed);
    }
    while (result == CUDA_SUCCESS && count) {
        Item *item = &items[scheduler_random(count)];
        bool read_now = item->order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
        result = transfer_copy(item->transfer,
                               read_now ? TRANSFER_READING_NOW : TRANSFER_ASYNCHRONOUS, handle);
        *item = items[--count];
    }
    free(items);
    return result;
}

// NOLINTBEGIN(readability-non-const-parameter): the types are the driver API's
CUresult batch_copy_with_index(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                               CUmemcpyAttributes *attributes, size_t *starts,
                               size_t attribute_count, size_t *failed, CUstream stream) {
    // NOLINTEND(readability-non-const-parameter)
    if (!to || !from || !sizes || !attributes || !starts || !attribute_count ||
        attribute_count > count || starts[0] != 0) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    Item *items = sim_alloc(count * sizeof *items);
    for (size_t i = 0, group = 0; i < count; i++) {
        group += group + 1 < attribute_count && starts[group + 1] == i;
        items[i] = (Item){
            transfer_linear(to[i], CU_MEMORYTYPE_UNIFIED, from[i], CU_MEMORYTYPE_UNIFIED, sizes[i]),
            attributes[group].srcAccessOrder};
    }
    return submit_items(items, count, failed, stream);
}

static CopyEnd end_of(const CUmemcpy3DOperand *operand, CUextent3D extent) {
    size_t pitch = operand->op.ptr.rowLength ? operand->op.ptr.rowLength : extent.width;
    size_t rows = operand->op.ptr.layerHeight ? operand->op.ptr.layerHeight : extent.height;
    return (CopyEnd){.address = operand->op.ptr.ptr, .pitch = pitch, .slice_pitch = pitch * rows};
}

static CUmemorytype type_of(const CUmemcpy3DOperand *operand) {
    return operand->type == CU_MEMCPY_OPERAND_TYPE_POINTER ? CU_MEMORYTYPE_UNIFIED
                                                           : CU_MEMORYTYPE_ARRAY;
}

CUresult batch_copy_3d_with_index(size_t count, CUDA_MEMCPY3D_BATCH_OP *copies, size_t *failed,
                                  unsigned long long flags, CUstream stream) {
    if (!count || !copies || flags) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    Item *items = sim_alloc(count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        const CUDA_MEMCPY3D_BATCH_OP *copy = &copies[i];
        CUextent3D extent = copy->extent;
        CopyWork work = {end_of(&copy->dst, extent), end_of(&copy->src, extent), extent.width,
                         extent.height, extent.depth};
        items[i] = (Item){{work, type_of(&copy->dst), type_of(&copy->src)}, copy->srcAccessOrder};
    }
    return submit_items(items, count, failed, stream);
}

CUresult batch_copy(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count,
                    CUmemcpyAttributes *attributes, size_t *starts, size_t attribute_count,
                    CUstream stream) {
    return batch_copy_with_index(to, from, sizes, count, attributes, starts, attribute_count, NULL,
                                 stream);
}

CUresult batch_copy_3d(size_t count, CUDA_MEMCPY3D_BATCH_OP *copies, unsigned long long flags,
                       CUstream stream) {
    return batch_copy_3d_with_index(count, copies, NULL, flags, stream);
}

CUresult batch_copy_one(CUdeviceptr to, CUdeviceptr from, size_t size,
                        CUmemcpyAttributes *attributes, CUstream stream) {
    return batch_copy(&to, &from, &size, 1, attributes, &(size_t){0}, 1, stream);
}

CUresult batch_copy_one_3d(CUDA_MEMCPY3D_BATCH_OP *copy, unsigned long long flags,
                           CUstream stream) {
    return batch_copy_3d(1, copy, flags, stream);
}

#endif
