// Adds nodes to a graph, and reads and changes what they do.
#include "tests/sim/driver/api/nodes.h"

#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/transfer.h"

#include <stdlib.h>

static CUresult make_kernel(const CUDA_KERNEL_NODE_PARAMS_v3 *given, Work *work) {
    const Function *function = handle_find(given->func, HANDLE_FUNCTION);
    Context *context = function     ? function->module->context
                       : given->ctx ? given->ctx
                                    : context_current();
    TRY(context_check_alive(context));
    PtxLaunch launch = {.grid = {given->gridDimX, given->gridDimY, given->gridDimZ},
                        .block = {given->blockDimX, given->blockDimY, given->blockDimZ},
                        .dynamic_shared_bytes = given->sharedMemBytes};
    return launch_make_work(given->func ? given->func : (CUfunction)given->kern, launch, context,
                            given->kernelParams, given->extra, work);
}

static CUresult make_copy(const CUDA_MEMCPY_NODE_PARAMS *given, Work *work) {
    Transfer transfer = transfer_of_volume(&given->copyParams);
    TRY(context_check_alive(given->copyCtx));
    TRY(transfer_check(&transfer));
    *work = (Work){.kind = WORK_COPY, .copy = transfer.copy};
    return CUDA_SUCCESS;
}

static CUresult make_memset(const CUDA_MEMSET_NODE_PARAMS_v2 *given, Work *work) {
    MemsetWork set = {given->dst,   given->height > 1 ? given->pitch : 0,
                      given->width, given->height,
                      given->value, given->elementSize};
    TRY(context_check_alive(given->ctx));
    if (set.element_bytes != 1 && set.element_bytes != 2 && set.element_bytes != 4) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *work = (Work){.kind = WORK_MEMSET, .memset = set};
    return transfer_check_set(&set);
}

static CUresult make_child(Graph *graph, Task *task) {
    TRY(graphs_check_finished(graph));
    if (graph_has_memory_nodes(graph)) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    *task = task_clone(&(Task){.type = CU_GRAPH_NODE_TYPE_GRAPH, .child = graph});
    return CUDA_SUCCESS;
}

CUresult nodes_make_task(const CUgraphNodeParams *params, Task *task) {
    if (!params) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *task = (Task){.type = params->type};
    switch (params->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return make_kernel(&params->kernel, &task->work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return make_copy(&params->memcpy, &task->work);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return make_memset(&params->memset, &task->work);
    case CU_GRAPH_NODE_TYPE_HOST:
        task->work =
            (Work){.kind = WORK_HOST,
                   .host = {.function = params->host.fn, .argument = params->host.userData}};
        return params->host.fn ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return make_child(params->graph.graph, task);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: // the two have one layout
        task->event = handle_find(params->eventRecord.event, HANDLE_EVENT);
        return task->event ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    default:
        return gate_unsupported("this type of node");
    }
}

void nodes_replace_task(Node *node, Task task) {
    if (task.type == CU_GRAPH_NODE_TYPE_KERNEL) {
        task.work.kernel.launch.cooperative = node->task.work.kernel.launch.cooperative;
    }
    task_free(&node->task);
    node->task = task;
    free(node->arguments);
    node->arguments = NULL;
}

CUresult nodes_add(CUgraphNode *added, CUgraph graph, const CUgraphNode *after,
                   const CUgraphEdgeData *data, size_t count, CUgraphNodeParams *params) {
    Task task;
    if (!added || !handle_find(graph, HANDLE_GRAPH) || (count && !after)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    TRY(nodes_make_task(params, &task));
    Node *node = graph_add(graph, task, &(Nodes){0});
    for (size_t i = 0; i < count; i++) {
        if (graphs_connect(graph, after[i], node, data ? data[i] : (CUgraphEdgeData){0})) {
            graph_remove(node);
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    *added = node;
    return CUDA_SUCCESS;
}

CUresult nodes_add_plain(CUgraphNode *added, CUgraph graph, const CUgraphNode *after, size_t count,
                         CUgraphNodeParams *params) {
    return nodes_add(added, graph, after, NULL, count, params);
}

CUresult nodes_add_empty(CUgraphNode *added, CUgraph graph, const CUgraphNode *after,
                         size_t count) {
    return nodes_add_plain(added, graph, after, count,
                           &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

static CUresult check_type(const Node *node, CUgraphNodeType type, const void *params) {
    return params && handle_find(node, HANDLE_NODE) && node->task.type == type
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult nodes_set(CUgraphNode node, CUgraphNodeParams *params) {
    Task task;
    TRY(check_type(node, params ? params->type : 0, params));
    TRY(nodes_make_task(params, &task));
    nodes_replace_task(node, task);
    return CUDA_SUCCESS;
}

// Each type of node has calls of its own, which are the general ones with other arguments.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define UNPACK(...) __VA_ARGS__
#define GENERAL(kind, given, ...)                                                                  \
    ((given) ? &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_##kind, __VA_ARGS__} : NULL)
#define DEFINE_TYPED_CALLS(name, params, general)                                                  \
    CUresult nodes_add_##name(CUgraphNode *added, CUgraph graph, const CUgraphNode *after,         \
                              size_t count, UNPACK params) {                                       \
        return nodes_add_plain(added, graph, after, count, general);                               \
    }                                                                                              \
    CUresult executables_set_##name(CUgraphExec executable, CUgraphNode node, UNPACK params) {     \
        return executables_set(executable, node, general);                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define KERNEL(given) GENERAL(KERNEL, given, .kernel = *(const CUDA_KERNEL_NODE_PARAMS_v3 *)(given))

DEFINE_TYPED_CALLS(kernel, (const CUDA_KERNEL_NODE_PARAMS_v2 *given), KERNEL(given))
DEFINE_TYPED_CALLS(copy, (const CUDA_MEMCPY3D *given, CUcontext context),
                   GENERAL(MEMCPY, given, .memcpy = {.copyCtx = context, .copyParams = *given}))
DEFINE_TYPED_CALLS(memset, (const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context),
                   GENERAL(MEMSET, given,
                           .memset = {given->dst, given->pitch, given->value, given->elementSize,
                                      given->width, given->height, context}))
DEFINE_TYPED_CALLS(host, (const CUDA_HOST_NODE_PARAMS *given),
                   GENERAL(HOST, given, .host = {given->fn, given->userData}))
DEFINE_TYPED_CALLS(child, (CUgraph given), GENERAL(GRAPH, given, .graph = {.graph = given}))
DEFINE_TYPED_CALLS(record, (CUevent given), GENERAL(EVENT_RECORD, given, .eventRecord = {given}))
DEFINE_TYPED_CALLS(wait, (CUevent given), GENERAL(WAIT_EVENT, given, .eventWait = {given}))

CUresult nodes_set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2 *given) {
    return nodes_set(node, KERNEL(given));
}

CUresult nodes_type(CUgraphNode node, CUgraphNodeType *type) {
    return handle_find(node, HANDLE_NODE) ? ANSWER(type, node->task.type)
                                          : CUDA_ERROR_INVALID_VALUE;
}

// The header does not promise `kern` and `ctx` beside a function, so they are left out.
CUresult nodes_kernel(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2 *params) {
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_KERNEL, params));
    const Work *work = &node->task.work;
    TRY(kernel_check_loaded(&work->kernel));
    const PtxKernelInfo *info = &work->kernel.function->info;
    const PtxLaunch *launch = &work->kernel.launch;
    if (!node->arguments) {
        node->arguments = sim_alloc(info->param_count * sizeof(void *));
    }
    for (size_t i = 0; i < info->param_count; i++) {
        node->arguments[i] = work->data.bytes + info->params[i].offset;
    }
    *params = (CUDA_KERNEL_NODE_PARAMS_v2){work->kernel.function,
                                           launch->grid[0],
                                           launch->grid[1],
                                           launch->grid[2],
                                           launch->block[0],
                                           launch->block[1],
                                           launch->block[2],
                                           launch->dynamic_shared_bytes,
                                           .kernelParams = node->arguments};
    return CUDA_SUCCESS;
}

CUresult nodes_attribute(CUgraphNode node, CUkernelNodeAttrID name, CUkernelNodeAttrValue *value) {
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_KERNEL, value));
    *value = (CUkernelNodeAttrValue){0};
    if (name == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
        value->cooperative = node->task.work.kernel.launch.cooperative;
    } else if (name != CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE) {
        return gate_unsupported("this attribute");
    }
    return CUDA_SUCCESS;
}

static bool is_on_host(const CopyEnd *end) {
    const Region *region = region_at(end->address);
    return !region || region_is_on_host(region);
}

#define TELL_END(params, side, end)                                                                \
    do {                                                                                           \
        (params)->side##MemoryType = is_on_host(end) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;  \
        (params)->side##Host = is_on_host(end) ? (void *)(end)->address : NULL;                    \
        (params)->side##Device = is_on_host(end) ? 0 : (end)->address;                             \
        (params)->side##Pitch = (end)->pitch;                                                      \
        (params)->side##Height = (end)->pitch ? (end)->slice_pitch / (end)->pitch : 0;             \
    } while (0)

CUresult nodes_copy(CUgraphNode node, CUDA_MEMCPY3D *params) {
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_MEMCPY, params));
    const CopyWork *copy = &node->task.work.copy;
    *params =
        (CUDA_MEMCPY3D){.WidthInBytes = copy->width, .Height = copy->height, .Depth = copy->depth};
    TELL_END(params, dst, &copy->to);
    TELL_END(params, src, &copy->from);
    return CUDA_SUCCESS;
}

CUresult nodes_memset(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *params) {
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_MEMSET, params));
    const MemsetWork *set = &node->task.work.memset;
    *params = (CUDA_MEMSET_NODE_PARAMS){set->address,       set->pitch, set->value,
                                        set->element_bytes, set->width, set->height};
    return CUDA_SUCCESS;
}

CUresult nodes_child(CUgraphNode node, CUgraph *child) {
    TRY(check_type(node, CU_GRAPH_NODE_TYPE_GRAPH, child));
    *child = node->task.child;
    return CUDA_SUCCESS;
}
