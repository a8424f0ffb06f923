// Instantiates and launches the graphs that captures make.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/work/stream.h"

#include <stdlib.h>

static CUresult destroy(Graph *graph) {
    if (!graph) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    FOR_EACH_HANDLE(Capture, capture, HANDLE_CAPTURE) {
        if (capture->graph == graph) {
            return CUDA_ERROR_ILLEGAL_STATE;
        }
    }
    graph_free(graph);
    return CUDA_SUCCESS;
}

CUresult graphs_create(CUgraph *graph, unsigned flags) {
    return flags ? CUDA_ERROR_INVALID_VALUE : ANSWER(graph, graph_new(HANDLE_GRAPH));
}

CUresult graphs_clone(CUgraph *clone, CUgraph graph) {
    return handle_find(graph, HANDLE_GRAPH) ? ANSWER(clone, graph_clone(graph, HANDLE_GRAPH))
                                            : CUDA_ERROR_INVALID_VALUE;
}

CUresult graphs_destroy(CUgraph graph) {
    return destroy(handle_find(graph, HANDLE_GRAPH));
}

CUresult graphs_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    if (!handle_find(graph, HANDLE_GRAPH) || !count) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; nodes && i < *count; i++) {
        nodes[i] = i < graph->nodes.count ? graph->nodes.items[i] : NULL;
    }
    if (!nodes || *count > graph->nodes.count) {
        *count = graph->nodes.count;
    }
    return CUDA_SUCCESS;
}

CUresult graphs_node_type(CUgraphNode node, CUgraphNodeType *type) {
    static const CUgraphNodeType types[] = {[WORK_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,
                                            [WORK_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
                                            [WORK_MEMSET] = CU_GRAPH_NODE_TYPE_MEMSET,
                                            [WORK_HOST] = CU_GRAPH_NODE_TYPE_HOST};
    return handle_find(node, HANDLE_NODE) ? ANSWER(type, types[node->work.kind])
                                          : CUDA_ERROR_INVALID_VALUE;
}

CUresult graphs_instantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        return gate_unsupported("launching a graph from the device");
    }
    return handle_find(graph, HANDLE_GRAPH)
               ? ANSWER(executable, (CUgraphExec)graph_clone(graph, HANDLE_GRAPH_EXEC))
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult graphs_destroy_executable(CUgraphExec executable) {
    return destroy(handle_find(executable, HANDLE_GRAPH_EXEC));
}

static CUresult check_launchable(const Graph *graph, const Stream *stream) {
    if (!graph) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Work *work = &graph->nodes.items[i]->work;
        if (work->kind != WORK_KERNEL) {
            continue;
        }
        const Function *function = handle_find(work->kernel.function, HANDLE_FUNCTION);
        if (!function || function->handle.id != work->kernel.function_id) {
            return CUDA_ERROR_INVALID_HANDLE;
        }
        if (function->module->context != stream->context) {
            return gate_unsupported("a graph with another context's kernels");
        }
    }
    return CUDA_SUCCESS;
}

CUresult graphs_upload(CUgraphExec executable, CUstream handle) {
    Stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    return check_launchable(handle_find(executable, HANDLE_GRAPH_EXEC), stream);
}

CUresult graphs_launch(CUgraphExec executable, CUstream handle) {
    Stream *stream = NULL;
    Graph *graph = handle_find(executable, HANDLE_GRAPH_EXEC);
    TRY(stream_use(handle, &stream));
    TRY(check_launchable(graph, stream));
    if (stream->capture) {
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    size_t count = graph->nodes.count;
    Queue *queue = stream->queue;
    Work *order = graph_linearize(graph);
    for (size_t i = 0; i < count; i++) {
        graph->last_launch = scheduler_submit(queue, order[i], graph->last_launch);
    }
    free(order);
    return CUDA_SUCCESS;
}
