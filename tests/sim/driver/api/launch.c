// Checks a launch against the kernel's limits, takes its arguments and queues it.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/loader.h"
#include "tests/sim/driver/api/nodes.h"
#include "tests/sim/driver/code/limits.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/core/settings.h"
#include "tests/sim/driver/work/stream.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PARAM_ALIGNMENT = 16
};

static CUresult check_shape(const Function *function, const PtxLaunch *launch) {
    static const unsigned max_grid[] = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ};
    static const unsigned max_block[] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z};
    uint64_t blocks = 1;
    int threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!launch->grid[axis] || launch->grid[axis] > max_grid[axis] || !launch->block[axis] ||
            launch->block[axis] > max_block[axis]) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        blocks *= launch->grid[axis];
        threads *= (int)launch->block[axis];
    }
    if (threads > MAX_BLOCK_THREADS ||
        (function->info.max_threads && threads > (int)function->info.max_threads) ||
        launch->dynamic_shared_bytes > (size_t)limits_dynamic_shared_bytes(function)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (threads > limits_block_threads(function)) {
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    }
    uint64_t resident = limits_resident_blocks(function, threads, launch->dynamic_shared_bytes);
    return launch->cooperative && blocks > resident * MULTIPROCESSORS
               ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
               : CUDA_SUCCESS;
}

static CUresult pack_from_extra(const PtxKernelInfo *info, void **extra, char *packed) {
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
            buffer = extra[1];
        } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
            size = extra[1];
        } else {
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    if (!info->param_count) {
        return CUDA_SUCCESS;
    }
    const PtxParam *last = &info->params[info->param_count - 1];
    if (!buffer || !size || *size < last->offset + last->size) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (*size > round_up(info->param_bytes, MAX_PARAM_ALIGNMENT)) {
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    }
    memcpy(packed, buffer, last->offset + last->size);
    return CUDA_SUCCESS;
}

static CUresult pack(const PtxKernelInfo *info, void **params, void **extra, char *packed) {
    if (extra) {
        return params ? CUDA_ERROR_INVALID_VALUE : pack_from_extra(info, extra, packed);
    }
    for (size_t i = 0; i < info->param_count; i++) {
        if (!params || !params[i]) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        memcpy(packed + info->params[i].offset, params[i], info->params[i].size);
    }
    return CUDA_SUCCESS;
}

CUresult launch_make_work(CUfunction handle, PtxLaunch launch, Context *context, void **params,
                          void **extra, Work *work) {
    Function *function = NULL;
    TRY(loader_resolve(handle, context, &function));
    TRY(check_shape(function, &launch));
    *work = (Work){.kind = WORK_KERNEL,
                   .kernel = {function, function->handle.id, launch},
                   .data = blob_new(function->info.param_bytes)};
    CUresult result = pack(&function->info, params, extra, work->data.bytes);
    if (result != CUDA_SUCCESS) {
        work_free(work);
    }
    return result;
}

// Leave to overlap the kernel before becomes a programmatic edge.
static void capture_launch(Stream *stream, Work work, bool may_overlap) {
    Node *node = stream_capture(stream, task_of_work(work));
    for (size_t i = 0; may_overlap && i < node->after.count; i++) {
        Edge *edge = &node->after.items[i];
        if (edge->from->task.type == CU_GRAPH_NODE_TYPE_KERNEL) {
            edge->data = (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                           .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        }
    }
}

static CUresult submit(CUfunction handle, PtxLaunch launch, CUstream stream_handle, void **params,
                       void **extra, bool may_overlap) {
    Stream *stream = NULL;
    Work work;
    TRY(stream_use(stream_handle, &stream));
    // Only a CUkernel takes its context from the stream.
    if (handle_find(handle, HANDLE_FUNCTION) && stream->context != context_current()) {
        return context_current() ? CUDA_ERROR_INVALID_HANDLE : CUDA_ERROR_INVALID_CONTEXT;
    }
    TRY(launch_make_work(handle, launch, stream->context, params, extra, &work));
    CUresult result = stream_use(stream_handle, &stream); // loading may have dropped the lock
    if (result != CUDA_SUCCESS) {
        work_free(&work);
    } else if (stream->capture) {
        capture_launch(stream, work, may_overlap);
    } else if (settings.launch_blocking) {
        result = stream_run(stream, work);
    } else {
        stream_submit(stream, work);
    }
    return result;
}

CUresult launch_kernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                       CUstream stream, void **params, void **extra) {
    PtxLaunch launch = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, .cooperative = false};
    return submit(function, launch, stream, params, extra, false);
}

CUresult launch_cooperative(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                            unsigned block_x, unsigned block_y, unsigned block_z,
                            unsigned shared_bytes, CUstream stream, void **params) {
    PtxLaunch launch = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, .cooperative = true};
    return submit(function, launch, stream, params, NULL, false);
}

static CUresult apply_attribute(const CUlaunchAttribute *attribute, PtxLaunch *launch) {
    const CUlaunchAttributeValue *value = &attribute->value;
    switch (attribute->id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        launch->cooperative = value->cooperative;
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        return value->clusterDim.x * value->clusterDim.y * value->clusterDim.z > 1
                   ? gate_unsupported("a cluster of blocks")
                   : CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT:
    case CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT:
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
        return gate_unsupported("this launch attribute");
    default: // hints, and leave to overlap that a device need not take
        return CUDA_SUCCESS;
    }
}

CUresult launch_configured(const CUlaunchConfig *config, CUfunction function, void **params,
                           void **extra) {
    if (!config || (config->numAttrs && !config->attrs)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    PtxLaunch launch = {.grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
                        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                        .dynamic_shared_bytes = config->sharedMemBytes};
    bool may_overlap = false;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        may_overlap |=
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            config->attrs[i].value.programmaticStreamSerializationAllowed;
        TRY(apply_attribute(&config->attrs[i], &launch));
    }
    return submit(function, launch, config->hStream, params, extra, may_overlap);
}

static CUresult submit_host(HostWork host) {
    Stream *stream = NULL;
    TRY(stream_use(host.stream, &stream));
    if (host.callback && stream->capture) {
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    stream_submit(stream, (Work){.kind = WORK_HOST, .host = host});
    return CUDA_SUCCESS;
}

CUresult launch_host_function(CUstream stream, CUhostFn function, void *argument) {
    return function ? submit_host((HostWork){function, NULL, stream, argument})
                    : CUDA_ERROR_INVALID_VALUE;
}

// The mode chooses only how the driver's thread waits.
CUresult launch_host_function_in_mode(CUstream stream, CUhostFn function, void *argument,
                                      unsigned mode) {
    return mode <= 1 ? launch_host_function(stream, function, argument) : CUDA_ERROR_INVALID_VALUE;
}

CUresult launch_callback(CUstream stream, CUstreamCallback callback, void *argument,
                         unsigned flags) {
    return callback && !flags ? submit_host((HostWork){NULL, callback, stream, argument})
                              : CUDA_ERROR_INVALID_VALUE;
}
