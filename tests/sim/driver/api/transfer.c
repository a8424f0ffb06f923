// The rules that all copies and memsets share.
#include "tests/sim/driver/api/transfer.h"

#include "tests/sim/driver/work/stream.h"

static bool host_can_touch(uint64_t address) {
    const Region *region = region_at(address);
    return !region || region_is_on_host(region) || region->kind == REGION_MANAGED;
}

static bool is_host_memory(uint64_t address) {
    const Region *region = region_at(address);
    return !region || region_is_on_host(region);
}

static CUresult check_end(CopyEnd *end, CUmemorytype type, const CopyWork *copy) {
    if (type == CU_MEMORYTYPE_ARRAY) {
        return gate_unsupported("a CUDA array");
    }
    unsigned __int128 extent = (unsigned __int128)(copy->depth - 1) * end->slice_pitch +
                               (unsigned __int128)(copy->height - 1) * end->pitch + copy->width;
    bool rows_fit = (copy->height == 1 || end->pitch >= copy->width) &&
                    (copy->depth == 1 || end->slice_pitch >= end->pitch * copy->height);
    end->pageable = !region_at(end->address);
    bool type_fits = type == CU_MEMORYTYPE_UNIFIED ||
                     (type == CU_MEMORYTYPE_DEVICE && !end->pageable) ||
                     (type == CU_MEMORYTYPE_HOST && host_can_touch(end->address));
    bool valid = end->address && extent <= INT64_MAX && rows_fit && type_fits &&
                 (end->pageable || region_covers(end->address, (uint64_t)extent));
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static bool is_empty(const CopyWork *copy) {
    return !copy->width || !copy->height || !copy->depth;
}

Transfer transfer_linear(uint64_t to, CUmemorytype to_type, uint64_t from, CUmemorytype from_type,
                         size_t size) {
    return (Transfer){{{.address = to}, {.address = from}, size, 1, 1}, to_type, from_type};
}

CUresult transfer_check(Transfer *transfer) {
    CopyWork *copy = &transfer->copy;
    if (is_empty(copy)) {
        return CUDA_SUCCESS;
    }
    TRY(check_end(&copy->to, transfer->to_type, copy));
    return check_end(&copy->from, transfer->from_type, copy);
}

static CUresult use_stream(CUstream handle, TransferMode mode, Stream **stream) {
    TRY(stream_use(handle, stream));
    if (mode == TRANSFER_SYNCHRONOUS && (*stream)->capture) {
        return capture_invalidate((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return CUDA_SUCCESS;
}

static bool copy_waits(const CopyWork *copy, TransferMode mode) {
    if (mode == TRANSFER_SYNCHRONOUS) {
        return host_can_touch(copy->to.address) || host_can_touch(copy->from.address);
    }
    return copy->to.pageable ||
           (is_host_memory(copy->to.address) && is_host_memory(copy->from.address));
}

static CUresult submit(Stream *stream, Work work, bool waits) {
    if (waits) {
        return stream_run(stream, work);
    }
    stream_submit(stream, work);
    return CUDA_SUCCESS;
}

CUresult transfer_copy(Transfer transfer, TransferMode mode, CUstream handle) {
    Stream *stream = NULL;
    TRY(use_stream(handle, mode, &stream));
    TRY(transfer_check(&transfer));
    if (is_empty(&transfer.copy)) {
        return CUDA_SUCCESS;
    }
    Work work = {.kind = WORK_COPY, .copy = transfer.copy};
    if (stream->capture) {
        return submit(stream, work, false);
    }
    bool waits = copy_waits(&work.copy, mode);
    if (!waits && (work.copy.from.pageable || mode == TRANSFER_READING_NOW)) {
        work_stage_source(&work);
    }
    return submit(stream, work, waits);
}

CUresult transfer_check_set(const MemsetWork *set) {
    if (!set->width || !set->height || (set->address | set->pitch) % set->element_bytes ||
        set->width > INT64_MAX / set->element_bytes) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    CopyWork shape = {{set->address, set->pitch, 0, false},
                      .width = set->width * set->element_bytes,
                      .height = set->height,
                      .depth = 1};
    return check_end(&shape.to, CU_MEMORYTYPE_DEVICE, &shape);
}

CUresult transfer_set(MemsetWork set, TransferMode mode, CUstream handle) {
    Stream *stream = NULL;
    TRY(use_stream(handle, mode, &stream));
    if (!set.width || !set.height) {
        return CUDA_SUCCESS;
    }
    TRY(transfer_check_set(&set));
    return submit(stream, (Work){.kind = WORK_MEMSET, .memset = set},
                  mode == TRANSFER_SYNCHRONOUS && host_can_touch(set.address));
}
