// Builds, copies and orders graphs.
#include "tests/sim/driver/work/graph.h"

#include <stdlib.h>
#include <string.h>

Task task_of_work(Work work) {
    static const CUgraphNodeType types[] = {
        [WORK_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,      [WORK_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
        [WORK_MEMSET] = CU_GRAPH_NODE_TYPE_MEMSET,      [WORK_HOST] = CU_GRAPH_NODE_TYPE_HOST,
        [WORK_ALLOCATE] = CU_GRAPH_NODE_TYPE_MEM_ALLOC, [WORK_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE};
    return (Task){.type = types[work.kind], .work = work};
}

Task task_clone(const Task *task) {
    Task clone = *task;
    clone.work = work_clone(&task->work);
    if (task->child) {
        clone.child = graph_clone(task->child, HANDLE_GRAPH);
        clone.child->is_embedded = true;
    }
    return clone;
}

void task_free(Task *task) {
    work_free(&task->work);
    if (task->child) {
        graph_free(task->child);
    }
}

Graph *graph_new(HandleKind kind) {
    return handle_new(kind, sizeof(Graph));
}

void graph_merge_nodes(Nodes *set, const Nodes *more) {
    for (size_t i = 0; i < more->count; i++) {
        size_t at = 0;
        while (at < set->count && set->items[at] != more->items[i]) {
            at++;
        }
        if (at == set->count) {
            LIST_PUSH(set, more->items[i]);
        }
    }
}

Node *graph_add(Graph *graph, Task task, const Nodes *after) {
    Node *node = handle_new(HANDLE_NODE, sizeof *node);
    node->graph = graph;
    node->index = graph->nodes.count;
    node->task = task;
    for (size_t i = 0; i < after->count; i++) {
        LIST_PUSH(&node->after, (Edge){.from = after->items[i]});
    }
    LIST_PUSH(&graph->nodes, node);
    return node;
}

Graph *graph_clone(const Graph *graph, HandleKind kind) {
    Graph *clone = graph_new(kind);
    clone->original = graph->handle.id;
    user_objects_share(&clone->owned, &graph->owned);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Node *original = graph->nodes.items[i];
        graph_add(clone, task_clone(&original->task), &(Nodes){0})->original = original->handle.id;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Node *original = graph->nodes.items[i];
        for (size_t j = 0; j < original->after.count; j++) {
            Edge edge = original->after.items[j];
            edge.from = clone->nodes.items[edge.from->index];
            LIST_PUSH(&clone->nodes.items[i]->after, edge);
        }
    }
    return clone;
}

static void free_node(Node *node) {
    task_free(&node->task);
    free(node->after.items);
    free(node->arguments);
    handle_free(node);
}

void graph_free(Graph *graph) {
    user_objects_drop(&graph->owned, graph->last_launch);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        Graph *child = graph->nodes.items[i]->task.child;
        if (child) {
            child->last_launch = graph->last_launch;
        }
        free_node(graph->nodes.items[i]);
    }
    free(graph->nodes.items);
    handle_free(graph);
}

Edge *graph_find_edge(const Node *from, const Node *to) {
    for (size_t i = 0; i < to->after.count; i++) {
        if (to->after.items[i].from == from) {
            return &to->after.items[i];
        }
    }
    return NULL;
}

bool graph_edge_is_plain(CUgraphEdgeData data) {
    return memcmp(&data, &(CUgraphEdgeData){0}, sizeof data) == 0;
}

void graph_remove(Node *node) {
    Nodes *nodes = &node->graph->nodes;
    size_t kept = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        Node *other = nodes->items[i];
        Edge *edge = graph_find_edge(node, other);
        if (edge) {
            const Edge *last = &other->after.items[--other->after.count];
            memmove(edge, edge + 1, (size_t)(last - edge) * sizeof *edge);
        }
        if (other != node) {
            other->index = kept;
            nodes->items[kept++] = other;
        }
    }
    nodes->count = kept;
    free_node(node);
}

bool graph_has_memory_nodes(const Graph *graph) {
    bool found = false;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNodeType type = graph->nodes.items[i]->task.type;
        found |= type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE;
    }
    return found;
}

// For each node, how many others wait for it.
static size_t *count_dependents(const Graph *graph) {
    size_t *dependents = sim_alloc(graph->nodes.count * sizeof *dependents);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Node *node = graph->nodes.items[i];
        for (size_t j = 0; j < node->after.count; j++) {
            dependents[node->after.items[j].from->index]++;
        }
    }
    return dependents;
}

Nodes graph_exits(const Graph *graph) {
    size_t *dependents = count_dependents(graph);
    Nodes exits = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        if (!dependents[i]) {
            LIST_PUSH(&exits, graph->nodes.items[i]);
        }
    }
    free(dependents);
    return exits;
}

bool graph_ends_at(const Graph *graph, size_t first, const Nodes *ends) {
    size_t *dependents = count_dependents(graph);
    for (size_t i = 0; i < ends->count; i++) {
        dependents[ends->items[i]->index]++;
    }
    bool joined = true;
    for (size_t i = first; i < graph->nodes.count; i++) {
        joined &= dependents[i] > 0;
    }
    free(dependents);
    return joined;
}

// Finds the order from its end, each time with any node that nothing unplaced waits for.
Nodes graph_shuffle(const Graph *graph) {
    size_t *dependents = count_dependents(graph);
    Nodes ready = graph_exits(graph);
    Nodes order = {0};
    while (ready.count) {
        size_t pick = scheduler_random(ready.count);
        Node *node = ready.items[pick];
        ready.items[pick] = ready.items[--ready.count];
        LIST_PUSH(&order, node);
        for (size_t i = 0; i < node->after.count; i++) {
            if (--dependents[node->after.items[i].from->index] == 0) {
                LIST_PUSH(&ready, node->after.items[i].from);
            }
        }
    }
    for (size_t i = 0; i < order.count / 2; i++) {
        Node *late = order.items[i];
        order.items[i] = order.items[order.count - 1 - i];
        order.items[order.count - 1 - i] = late;
    }
    free(ready.items);
    free(dependents);
    return order;
}
