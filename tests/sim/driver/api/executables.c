// Instantiates and launches graphs.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/nodes.h"
#include "tests/sim/driver/work/stream.h"

#include <stdlib.h>

static bool is_acyclic(const Graph *graph) {
    Nodes order = graph_shuffle(graph);
    free(order.items);
    return order.count == graph->nodes.count;
}

static bool is_instantiated(const Graph *graph) {
    FOR_EACH_HANDLE(Graph, executable, HANDLE_GRAPH_EXEC) {
        if (executable->original == graph->handle.id) {
            return true;
        }
    }
    return false;
}

// A graph for launches from the device is accepted, but only the host can launch it here.
CUresult executables_create(CUgraphExec *executable, CUgraph graph,
                            unsigned long long flags UNUSED) {
    TRY(graphs_check_finished(graph));
    if (!is_acyclic(graph) || (graph_has_memory_nodes(graph) && is_instantiated(graph))) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    stats.graph_builds++;
    return ANSWER(executable, (CUgraphExec)graph_clone(graph, HANDLE_GRAPH_EXEC));
}

CUresult executables_create_with_params(CUgraphExec *executable, CUgraph graph,
                                        CUDA_GRAPH_INSTANTIATE_PARAMS *params) {
    if (!params) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    CUresult result = executables_create(executable, graph, params->flags);
    params->hErrNode_out = NULL;
    params->result_out = result ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return result;
}

CUresult executables_destroy(CUgraphExec executable) {
    Graph *graph = handle_find(executable, HANDLE_GRAPH_EXEC);
    if (!graph) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    graph_free(graph);
    return CUDA_SUCCESS;
}

static CUresult check_launchable(const Graph *graph, const Stream *stream) {
    if (!graph) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Task *task = &graph->nodes.items[i]->task;
        if (task->child) {
            TRY(check_launchable(task->child, stream));
        } else if (task->event && !handle_find(task->event, HANDLE_EVENT)) {
            return CUDA_ERROR_INVALID_HANDLE;
        } else if (task->type == CU_GRAPH_NODE_TYPE_KERNEL) {
            TRY(kernel_check_loaded(&task->work.kernel));
            if (task->work.kernel.function->module->context != stream->context) {
                return gate_unsupported("a graph with another context's kernels");
            }
        }
    }
    return CUDA_SUCCESS;
}

CUresult executables_upload(CUgraphExec executable, CUstream handle) {
    Stream *stream = NULL;
    TRY(stream_use(handle, &stream));
    return check_launchable(handle_find(executable, HANDLE_GRAPH_EXEC), stream);
}

// A programmatic edge lets its kernels overlap, and they never do here.
static void submit_nodes(const Graph *graph, Stream *stream) {
    Nodes order = graph_shuffle(graph);
    for (size_t i = 0; i < order.count; i++) {
        const Task *task = &order.items[i]->task;
        if (task->child) {
            submit_nodes(task->child, stream);
        } else if (task->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) {
            stream_record(stream, task->event);
        } else if (!order.items[i]->disabled) {
            scheduler_submit(stream->queue, work_clone(&task->work),
                             task->event ? task->event->marker : (Marker){0});
        }
    }
    free(order.items);
}

CUresult executables_launch(CUgraphExec executable, CUstream handle) {
    static const Work nothing = {.kind = WORK_NOTHING};
    Stream *stream = NULL;
    Graph *graph = handle_find(executable, HANDLE_GRAPH_EXEC);
    TRY(stream_use(handle, &stream));
    TRY(check_launchable(graph, stream));
    if (stream->capture) {
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    scheduler_submit(stream->queue, nothing, graph->last_launch);
    submit_nodes(graph, stream);
    graph->last_launch = scheduler_submit(stream->queue, nothing, (Marker){0});
    return CUDA_SUCCESS;
}
