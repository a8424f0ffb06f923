// Carries out each kind of work.
#include "tests/sim/driver/work/work.h"

#include "tests/sim/driver/core/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    CHUNK_BYTES = 16384
};

Work work_clone(const Work *work) {
    Work clone = *work;
    if (work->data.bytes) {
        clone.data.bytes = sim_clone(work->data.bytes, work->data.size);
    }
    return clone;
}

void work_release_timestamp(Timestamp *timestamp) {
    if (timestamp && --timestamp->holders == 0) {
        free(timestamp);
    }
}

void work_free(Work *work) {
    if (work->kind == WORK_TIMESTAMP) {
        work_release_timestamp(work->timestamp);
    }
    free(work->data.bytes);
}

void work_count(Work *work) {
    stats.copies += work->kind == WORK_COPY;
    stats.memsets += work->kind == WORK_MEMSET;
    if (work->kind == WORK_KERNEL) {
        kernel_count(&work->kernel);
    }
}

static CUresult lost_memory(const char *what, uint64_t address) {
    sim_complain("a %s cannot reach 0x%" PRIx64 ": it is freed, not yet allocated, or protected",
                 what, address);
    return CUDA_ERROR_ILLEGAL_ADDRESS;
}

static CUresult copy_row(const CopyWork *copy, uint64_t to, uint64_t from) {
    unsigned char chunk[CHUNK_BYTES];
    for (uint64_t done = 0; done < copy->width; done += sizeof chunk) {
        uint64_t size = MIN(sizeof chunk, copy->width - done);
        if (copy->from.pageable) {
            memcpy(chunk, (const void *)(from + done), size);
        } else if (!region_read(NULL, from + done, chunk, size)) {
            return lost_memory("copy", from + done);
        }
        if (copy->to.pageable) {
            memcpy((void *)(to + done), chunk, size);
        } else if (!region_write(NULL, to + done, chunk, size)) {
            return lost_memory("copy", to + done);
        }
    }
    return CUDA_SUCCESS;
}

static uint64_t row_address(const CopyEnd *end, uint64_t y, uint64_t z) {
    return end->address + y * end->pitch + z * end->slice_pitch;
}

static CUresult run_copy(const CopyWork *copy) {
    for (uint64_t z = 0; z < copy->depth; z++) {
        for (uint64_t y = 0; y < copy->height; y++) {
            TRY(copy_row(copy, row_address(&copy->to, y, z), row_address(&copy->from, y, z)));
        }
    }
    return CUDA_SUCCESS;
}

void work_stage_source(Work *work) {
    CopyWork staging = work->copy;
    uint64_t slice_bytes = staging.width * staging.height;
    work->data = blob_new(slice_bytes * staging.depth);
    staging.to = (CopyEnd){(uintptr_t)work->data.bytes, staging.width, slice_bytes, true};
    run_copy(&staging);
    work->copy.from = staging.to;
}

static CUresult run_memset(const MemsetWork *set) {
    unsigned char chunk[CHUNK_BYTES];
    uint64_t row_bytes = set->width * set->element_bytes;
    for (size_t at = 0; at < MIN(sizeof chunk, row_bytes); at += set->element_bytes) {
        memcpy(chunk + at, &set->value, set->element_bytes);
    }
    for (uint64_t y = 0; y < set->height; y++) {
        for (uint64_t done = 0; done < row_bytes; done += sizeof chunk) {
            uint64_t address = set->address + y * set->pitch + done;
            if (!region_write(NULL, address, chunk, MIN(sizeof chunk, row_bytes - done))) {
                return lost_memory("memset", address);
            }
        }
    }
    return CUDA_SUCCESS;
}

static CUresult run_transfer(const Work *work) {
    gate_unlock();
    CUresult result = work->kind == WORK_COPY ? run_copy(&work->copy) : run_memset(&work->memset);
    gate_lock();
    return result;
}

// After a fault, callbacks are told of it and host functions are dropped.
static void run_host(const HostWork *host, CUresult fault) {
    Call interrupted = gate_call;
    gate_call.in_callback = true;
    gate_unlock();
    if (host->callback) {
        host->callback(host->stream, fault, host->argument);
    } else if (fault == CUDA_SUCCESS) {
        host->function(host->argument);
    }
    gate_lock();
    gate_call = interrupted;
}

static void run_allocation(const Work *work) {
    Region *region = region_at(work->region.address);
    if (!region || region->id != work->region.id) {
        return;
    }
    if (work->kind == WORK_ALLOCATE) {
        region_back(region);
    } else if (work->region.recurs) {
        region_unback(region);
    } else {
        region_free(region);
    }
}

void work_run(Work *work, Context *context) {
    switch (work->kind) {
    case WORK_KERNEL:
        if (context->fault == CUDA_SUCCESS && !settings.skip) {
            context->fault = kernel_run(&work->kernel, work->data.bytes, context);
        }
        break;
    case WORK_COPY:
    case WORK_MEMSET:
        if (context->fault == CUDA_SUCCESS) {
            context->fault = run_transfer(work);
        }
        break;
    case WORK_HOST:
        run_host(&work->host, context->fault);
        break;
    case WORK_TIMESTAMP:
        work->timestamp->nanoseconds = gate_nanoseconds();
        break;
    case WORK_ALLOCATE:
    case WORK_FREE:
        run_allocation(work);
        break;
    case WORK_NOTHING:
        break;
    }
}
