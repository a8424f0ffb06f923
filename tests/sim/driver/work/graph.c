// Builds, copies and orders graphs.
#include "tests/sim/driver/work/graph.h"

#include <stdlib.h>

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

Node *graph_add(Graph *graph, Work work, const Nodes *after) {
    Node *node = handle_new(HANDLE_NODE, sizeof *node);
    node->index = graph->nodes.count;
    node->work = work;
    graph_merge_nodes(&node->after, after);
    LIST_PUSH(&graph->nodes, node);
    return node;
}

Graph *graph_clone(const Graph *graph, HandleKind kind) {
    Graph *clone = graph_new(kind);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Node *original = graph->nodes.items[i];
        Node *node = graph_add(clone, work_clone(&original->work), &original->after);
        for (size_t j = 0; j < node->after.count; j++) {
            node->after.items[j] = clone->nodes.items[node->after.items[j]->index];
        }
    }
    return clone;
}

void graph_free(Graph *graph) {
    for (size_t i = 0; i < graph->nodes.count; i++) {
        Node *node = graph->nodes.items[i];
        work_free(&node->work);
        free(node->after.items);
        handle_free(node);
    }
    free(graph->nodes.items);
    handle_free(graph);
}

// For each node, how many others wait for it.
static size_t *count_dependents(const Graph *graph) {
    size_t *dependents = sim_alloc(graph->nodes.count * sizeof *dependents);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const Nodes *after = &graph->nodes.items[i]->after;
        for (size_t j = 0; j < after->count; j++) {
            dependents[after->items[j]->index]++;
        }
    }
    return dependents;
}

bool graph_ends_at(const Graph *graph, const Nodes *ends) {
    size_t *dependents = count_dependents(graph);
    for (size_t i = 0; i < ends->count; i++) {
        dependents[ends->items[i]->index]++;
    }
    bool joined = true;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        joined &= dependents[i] > 0;
    }
    free(dependents);
    return joined;
}

// Fills the order from its end, each time with any node that nothing unplaced waits for.
Work *graph_linearize(const Graph *graph) {
    size_t unplaced = graph->nodes.count;
    Work *order = sim_alloc(unplaced * sizeof *order);
    size_t *dependents = count_dependents(graph);
    Nodes ready = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        if (!dependents[i]) {
            LIST_PUSH(&ready, graph->nodes.items[i]);
        }
    }
    while (ready.count) {
        size_t pick = scheduler_random(ready.count);
        const Node *node = ready.items[pick];
        ready.items[pick] = ready.items[--ready.count];
        order[--unplaced] = work_clone(&node->work);
        for (size_t i = 0; i < node->after.count; i++) {
            if (--dependents[node->after.items[i]->index] == 0) {
                LIST_PUSH(&ready, node->after.items[i]);
            }
        }
    }
    free(ready.items);
    free(dependents);
    return order;
}
