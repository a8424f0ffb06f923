// A graph's shape: making, copying and walking it, and its edges.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/nodes.h"
#include "tests/sim/driver/work/stream.h"

static bool is_being_captured(const Graph *graph) {
    FOR_EACH_HANDLE(Capture, capture, HANDLE_CAPTURE) {
        if (capture->graph == graph) {
            return true;
        }
    }
    return false;
}

CUresult graphs_check_finished(const Graph *graph) {
    if (!handle_find(graph, HANDLE_GRAPH)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    return is_being_captured(graph) ? CUDA_ERROR_ILLEGAL_STATE : CUDA_SUCCESS;
}

CUresult graphs_create(CUgraph *graph, unsigned flags) {
    return flags ? CUDA_ERROR_INVALID_VALUE : ANSWER(graph, graph_new(HANDLE_GRAPH));
}

CUresult graphs_clone(CUgraph *clone, CUgraph graph) {
    if (!handle_find(graph, HANDLE_GRAPH)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    return graph_has_memory_nodes(graph) ? CUDA_ERROR_NOT_SUPPORTED
                                         : ANSWER(clone, graph_clone(graph, HANDLE_GRAPH));
}

// The header promises nothing for the nodes of a child graph.
CUresult graphs_find_in_clone(CUgraphNode *found, CUgraphNode node, CUgraph clone) {
    bool valid =
        handle_find(node, HANDLE_NODE) && handle_find(clone, HANDLE_GRAPH) && !clone->is_embedded;
    for (size_t i = 0; valid && i < clone->nodes.count; i++) {
        if (clone->nodes.items[i]->original == node->handle.id) {
            return ANSWER(found, clone->nodes.items[i]);
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult graphs_destroy(CUgraph graph) {
    TRY(graphs_check_finished(graph));
    if (graph->is_embedded) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    graph_free(graph);
    return CUDA_SUCCESS;
}

CUresult graphs_create_object(CUuserObject *made, void *data, CUhostFn destroy, unsigned references,
                              unsigned flags) {
    if (!made || !destroy || references == 0 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *made = handle_new(HANDLE_USER_OBJECT, sizeof(UserObject));
    (*made)->destroy = destroy;
    (*made)->data = data;
    (*made)->references = references;
    return CUDA_SUCCESS;
}

CUresult graphs_release_object(CUuserObject object, unsigned count) {
    if (!handle_find(object, HANDLE_USER_OBJECT) || count == 0 || count > object->references) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    object->references -= count;
    user_objects_sweep();
    return CUDA_SUCCESS;
}

CUresult graphs_retain_object(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
    if (!handle_find(graph, HANDLE_GRAPH) || !handle_find(object, HANDLE_USER_OBJECT) ||
        count == 0 || flags > CU_GRAPH_USER_OBJECT_MOVE) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    object->references += flags == CU_GRAPH_USER_OBJECT_MOVE ? 0 : count;
    while (count-- > 0) {
        LIST_PUSH(&graph->owned, object);
    }
    return CUDA_SUCCESS;
}

CUresult graphs_destroy_node(CUgraphNode node) {
    if (!handle_find(node, HANDLE_NODE) || graph_has_memory_nodes(node->graph)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    TRY(graphs_check_finished(node->graph));
    graph_remove(node);
    return CUDA_SUCCESS;
}

// Where a query wants its list. With no `nodes` it only counts.
typedef struct {
    CUgraphNode *nodes;
    CUgraphEdgeData *data;
    size_t room, count;
    bool is_lossy;
} Listing;

static void list(Listing *listing, Node *node, CUgraphEdgeData data) {
    if (listing->nodes && listing->count < listing->room) {
        listing->nodes[listing->count] = node;
        listing->is_lossy |= !listing->data && !graph_edge_is_plain(data);
        if (listing->data) {
            listing->data[listing->count] = data;
        }
    }
    listing->count++;
}

static CUresult finish(const Listing *listing, size_t *count) {
    for (size_t i = listing->count; listing->nodes && i < listing->room; i++) {
        listing->nodes[i] = NULL;
    }
    *count = listing->nodes && listing->room < listing->count ? listing->room : listing->count;
    return listing->is_lossy ? CUDA_ERROR_LOSSY_QUERY : CUDA_SUCCESS;
}

// The header does not say that a list may have no room, so that is an error.
static CUresult start(Listing *listing, const void *subject, HandleKind kind, const size_t *count) {
    if (!handle_find(subject, kind) || !count || (listing->data && !listing->nodes) ||
        (listing->nodes && !*count)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    listing->room = *count;
    return CUDA_SUCCESS;
}

static CUresult list_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count, bool roots_alone) {
    Listing listing = {.nodes = nodes};
    TRY(start(&listing, graph, HANDLE_GRAPH, count));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        if (!roots_alone || !graph->nodes.items[i]->after.count) {
            list(&listing, graph->nodes.items[i], (CUgraphEdgeData){0});
        }
    }
    return finish(&listing, count);
}

CUresult graphs_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    return list_nodes(graph, nodes, count, false);
}

CUresult graphs_roots(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    return list_nodes(graph, nodes, count, true);
}

CUresult graphs_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
                      size_t *count) {
    Listing sources = {.nodes = from, .data = data};
    Listing targets = {.nodes = to};
    TRY(start(&sources, graph, HANDLE_GRAPH, count));
    TRY(start(&targets, graph, HANDLE_GRAPH, count));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        Node *node = graph->nodes.items[i];
        for (size_t j = 0; j < node->after.count; j++) {
            list(&sources, node->after.items[j].from, node->after.items[j].data);
            list(&targets, node, (CUgraphEdgeData){0});
        }
    }
    finish(&targets, count);
    return finish(&sources, count);
}

CUresult graphs_dependencies(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data,
                             size_t *count) {
    Listing listing = {.nodes = nodes, .data = data};
    TRY(start(&listing, node, HANDLE_NODE, count));
    for (size_t i = 0; i < node->after.count; i++) {
        list(&listing, node->after.items[i].from, node->after.items[i].data);
    }
    return finish(&listing, count);
}

CUresult graphs_dependents(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data,
                           size_t *count) {
    Listing listing = {.nodes = nodes, .data = data};
    TRY(start(&listing, node, HANDLE_NODE, count));
    for (size_t i = 0; i < node->graph->nodes.count; i++) {
        const Edge *edge = graph_find_edge(node, node->graph->nodes.items[i]);
        if (edge) {
            list(&listing, node->graph->nodes.items[i], edge->data);
        }
    }
    return finish(&listing, count);
}

CUresult graphs_connect(const Graph *graph, Node *from, Node *to, CUgraphEdgeData data) {
    if (!handle_find(from, HANDLE_NODE) || !handle_find(to, HANDLE_NODE) || from == to ||
        from->graph != graph || to->graph != graph || graph_find_edge(from, to)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    bool from_kernel = from->task.type == CU_GRAPH_NODE_TYPE_KERNEL;
    bool to_kernel = to->task.type == CU_GRAPH_NODE_TYPE_KERNEL;
    bool is_programmatic = data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    if (data.to_port || (data.from_port && !from_kernel) ||
        (is_programmatic ? !data.from_port || !to_kernel
                         : data.from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    LIST_PUSH(&to->after, ((Edge){from, data}));
    return CUDA_SUCCESS;
}

CUresult graphs_add_edges(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                          const CUgraphEdgeData *data, size_t count) {
    for (size_t i = 0; i < count; i++) {
        TRY(graphs_connect(graph, from[i], to[i], data ? data[i] : (CUgraphEdgeData){0}));
    }
    return CUDA_SUCCESS;
}

CUresult graphs_plain_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count) {
    return graphs_edges(graph, from, to, NULL, count);
}

CUresult graphs_plain_dependencies(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
    return graphs_dependencies(node, nodes, NULL, count);
}

CUresult graphs_plain_dependents(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
    return graphs_dependents(node, nodes, NULL, count);
}

CUresult graphs_add_plain_edges(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                size_t count) {
    return graphs_add_edges(graph, from, to, NULL, count);
}
