// The calls that build, instantiate and edit CUDA graphs. cuGraphLaunch is in launches.c. Every
// edit of an executable graph must be hooked here, or its shadow would run with the old parameters.
#include <string.h>

#include "inject/graphs/executables.h"
#include "inject/graphs/model.h"
#include "inject/hooks/driver/driver_hook.h"
#include "inject/system/driver.h"

// NVIDIA's header does not publish the typedefs of the older versions.
typedef CUresult (*PFN_cuGraphInstantiate_v10000)(CUgraphExec *, CUgraph, CUgraphNode *, char *,
                                                  size_t);
#define PFN_cuGraphInstantiate_v11000 PFN_cuGraphInstantiate_v10000

// These actions run inside library calls too.
#define WATCHED(action) (driver.complete ? (action) : NOTHING)

// Converts one node type's parameters to a CUgraphNodeParams, whose member for that type starts
// with the same fields.
static CUgraphNodeParams general(CUgraphNodeType type, const void *own, size_t size) {
    CUgraphNodeParams params;
    memset(&params, 0, sizeof params);
    params.type = type;
    memcpy(params.reserved1, own, size);
    return params;
}

#define GENERAL(type, own) general(CU_GRAPH_NODE_TYPE_##type, own, sizeof *(own))

static CUgraphNodeParams general_copy(const CUDA_MEMCPY3D *copy, CUcontext context) {
    return GENERAL(MEMCPY, (&(CUDA_MEMCPY_NODE_PARAMS){.copyCtx = context, .copyParams = *copy}));
}

static CUgraphNodeParams general_fill(const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context) {
    CUgraphNodeParams params = GENERAL(MEMSET, fill);
    params.memset.ctx = context;
    return params;
}

static CUgraphNodeParams general_child(CUgraph child) {
    return general(CU_GRAPH_NODE_TYPE_GRAPH, &child, sizeof(CUgraph));
}

// Graphs

DRIVER_HOOK(cuGraphCreate, , 10000, (CUgraph * graph, unsigned flags), (graph, flags), NOTHING,
            WATCHED(notes_forget(*graph)));
DRIVER_HOOK(cuGraphClone, , 10000, (CUgraph * clone, CUgraph graph), (clone, graph), NOTHING,
            WATCHED(notes_copy(*clone, graph)));
DRIVER_HOOK(cuGraphDestroy, , 10000, (CUgraph graph), (graph), WATCHED(notes_forget(graph)),
            NOTHING);

// Nodes

static void load_twin(const CUgraphNodeParams *params) {
    if (params->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        observe_kernel_in_graph(kernel_of_params(&params->kernel));
    }
}

static void added(CUgraph graph, CUgraphNode node, CUgraphNodeParams params) {
    load_twin(&params);
    bool is_kernel = params.type == CU_GRAPH_NODE_TYPE_KERNEL;
    notes_add_node(graph, node, is_kernel ? kernel_of_params(&params.kernel) : NULL,
                   is_kernel ? context_of_params(&params.kernel) : NULL);
    if (params.type == CU_GRAPH_NODE_TYPE_GRAPH) {
        notes_copy_to_child(node, params.graph.graph);
    }
}

// A node that a library adds is left without a note, so that its captured call can claim it.
#define ADD_HOOK(name, suffix, version, params, args, general_params)                              \
    DRIVER_ROW(hook_##name##suffix, PFN_##name##_v##version, #name #suffix, #name, version, false, \
               (CUgraphNode * node, CUgraph graph, const CUgraphNode *after, HOOK_UNPACK params),  \
               (node, graph, after, HOOK_UNPACK args), NOTHING,                                    \
               OUTERMOST(WATCHED(added(graph, *node, general_params))))

ADD_HOOK(cuGraphAddKernelNode, , 10000, (size_t count, const CUDA_KERNEL_NODE_PARAMS_v1 *given),
         (count, given), GENERAL(KERNEL, given));
ADD_HOOK(cuGraphAddKernelNode, _v2, 12000, (size_t count, const CUDA_KERNEL_NODE_PARAMS_v2 *given),
         (count, given), GENERAL(KERNEL, given));
ADD_HOOK(cuGraphAddMemcpyNode, , 10000,
         (size_t count, const CUDA_MEMCPY3D *given, CUcontext context), (count, given, context),
         general_copy(given, context));
ADD_HOOK(cuGraphAddMemsetNode, , 10000,
         (size_t count, const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context),
         (count, given, context), general_fill(given, context));
ADD_HOOK(cuGraphAddChildGraphNode, , 10000, (size_t count, CUgraph child), (count, child),
         general_child(child));
ADD_HOOK(cuGraphAddNode, , 12020, (size_t count, CUgraphNodeParams *given), (count, given), *given);
ADD_HOOK(cuGraphAddNode, _v2, 12030,
         (const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *given),
         (edges, count, given), *given);
ADD_HOOK(cuGraphAddNode, _v3, 13040,
         (const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *given),
         (edges, count, given), *given);

static void changed(CUgraphNode node, CUgraphNodeParams params) {
    load_twin(&params);
    if (params.type == CU_GRAPH_NODE_TYPE_KERNEL) {
        notes_change_kernel(node, kernel_of_params(&params.kernel),
                            context_of_params(&params.kernel));
    } else if (params.type == CU_GRAPH_NODE_TYPE_GRAPH) {
        notes_copy_to_child(node, params.graph.graph);
    }
}

DRIVER_HOOK(cuGraphKernelNodeSetParams, , 10000,
            (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1 *given), (node, given), NOTHING,
            WATCHED(changed(node, GENERAL(KERNEL, given))));
DRIVER_HOOK(cuGraphKernelNodeSetParams, _v2, 12000,
            (CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2 *given), (node, given), NOTHING,
            WATCHED(changed(node, GENERAL(KERNEL, given))));
DRIVER_HOOK(cuGraphNodeSetParams, , 12020, (CUgraphNode node, CUgraphNodeParams *given),
            (node, given), NOTHING, WATCHED(changed(node, *given)));
DRIVER_HOOK(cuGraphNodeSetParams, _v2, 13040, (CUgraphNode node, CUgraphNodeParams *given),
            (node, given), NOTHING, WATCHED(changed(node, *given)));
DRIVER_HOOK(cuGraphDestroyNode, , 10000, (CUgraphNode node), (node), NOTHING,
            notes_remove_node(node));

// Executable graphs

#define OLD_INSTANTIATE_HOOK(suffix, version)                                                      \
    DRIVER_HOOK(cuGraphInstantiate, suffix, version,                                               \
                (CUgraphExec * made, CUgraph graph, CUgraphNode * failed, char *log, size_t size), \
                (made, graph, failed, log, size), NOTHING,                                         \
                WATCHED(executables_add(*made, graph, 0)))

OLD_INSTANTIATE_HOOK(, 10000);
OLD_INSTANTIATE_HOOK(_v2, 11000);
DRIVER_HOOK(cuGraphInstantiateWithFlags, , 11040,
            (CUgraphExec * made, CUgraph graph, unsigned long long flags), (made, graph, flags),
            NOTHING, WATCHED(executables_add(*made, graph, flags)));
STREAM_HOOKS(cuGraphInstantiateWithParams, , 12000, _ptsz, 12000,
             (CUgraphExec * made, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS *params),
             (made, graph, params), NOTHING, WATCHED(executables_add(*made, graph, params->flags)));
DRIVER_HOOK(cuGraphExecDestroy, , 10000, (CUgraphExec executable), (executable),
            executables_remove(executable), NOTHING);

DRIVER_HOOK(cuGraphExecUpdate, , 10020,
            (CUgraphExec executable, CUgraph graph, CUgraphNode *failed,
             CUgraphExecUpdateResult *result),
            (executable, graph, failed, result), NOTHING, executables_update(executable, graph));
DRIVER_HOOK(cuGraphExecUpdate, _v2, 12000,
            (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *result),
            (executable, graph, result), NOTHING, executables_update(executable, graph));
DRIVER_HOOK(cuGraphNodeSetEnabled, , 11060,
            (CUgraphExec executable, CUgraphNode node, unsigned is_enabled),
            (executable, node, is_enabled), NOTHING,
            executables_enable(executable, node, is_enabled));

static void edited(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams params) {
    load_twin(&params);
    executables_set(executable, node, &params);
}

#define EDIT_HOOK(name, suffix, version, params, args, general_params)                             \
    DRIVER_ROW(hook_##name##suffix, PFN_##name##_v##version, #name #suffix, #name, version, false, \
               (CUgraphExec executable, CUgraphNode node, HOOK_UNPACK params),                     \
               (executable, node, HOOK_UNPACK args), NOTHING,                                      \
               edited(executable, node, general_params))

EDIT_HOOK(cuGraphExecNodeSetParams, , 12020, (CUgraphNodeParams * given), (given), *given);
EDIT_HOOK(cuGraphExecKernelNodeSetParams, , 10010, (const CUDA_KERNEL_NODE_PARAMS_v1 *given),
          (given), GENERAL(KERNEL, given));
EDIT_HOOK(cuGraphExecKernelNodeSetParams, _v2, 12000, (const CUDA_KERNEL_NODE_PARAMS_v2 *given),
          (given), GENERAL(KERNEL, given));
EDIT_HOOK(cuGraphExecMemcpyNodeSetParams, , 10020, (const CUDA_MEMCPY3D *given, CUcontext context),
          (given, context), general_copy(given, context));
EDIT_HOOK(cuGraphExecMemsetNodeSetParams, , 10020,
          (const CUDA_MEMSET_NODE_PARAMS *given, CUcontext context), (given, context),
          general_fill(given, context));
EDIT_HOOK(cuGraphExecHostNodeSetParams, , 10020, (const CUDA_HOST_NODE_PARAMS *given), (given),
          GENERAL(HOST, given));
EDIT_HOOK(cuGraphExecChildGraphNodeSetParams, , 11010, (CUgraph child), (child),
          general_child(child));
EDIT_HOOK(cuGraphExecEventRecordNodeSetEvent, , 11010, (CUevent event), (event),
          GENERAL(EVENT_RECORD, &(CUDA_EVENT_RECORD_NODE_PARAMS){event}));
EDIT_HOOK(cuGraphExecEventWaitNodeSetEvent, , 11010, (CUevent event), (event),
          GENERAL(WAIT_EVENT, &(CUDA_EVENT_WAIT_NODE_PARAMS){event}));
EDIT_HOOK(cuGraphExecExternalSemaphoresSignalNodeSetParams, , 11020,
          (const CUDA_EXT_SEM_SIGNAL_NODE_PARAMS *given), (given),
          GENERAL(EXT_SEMAS_SIGNAL, given));
EDIT_HOOK(cuGraphExecExternalSemaphoresWaitNodeSetParams, , 11020,
          (const CUDA_EXT_SEM_WAIT_NODE_PARAMS *given), (given), GENERAL(EXT_SEMAS_WAIT, given));
EDIT_HOOK(cuGraphExecBatchMemOpNodeSetParams, , 11070, (const CUDA_BATCH_MEM_OP_NODE_PARAMS *given),
          (given), GENERAL(BATCH_MEM_OP, given));
