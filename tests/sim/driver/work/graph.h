// A graph of work, as a capture builds it. An executable graph is a copy of one.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_GRAPH_H
#define FIRSTNAN_SIM_DRIVER_WORK_GRAPH_H

#include "tests/sim/driver/work/scheduler.h"

typedef struct CUgraphNode_st Node;
typedef LIST(Node *) Nodes;

struct CUgraphNode_st {
    Handle handle;
    size_t index;
    Work work;
    Nodes after; // all have lower indices
};

typedef struct CUgraph_st {
    Handle handle;
    Nodes nodes;
    Marker last_launch; // which the next one follows, on whatever stream
} Graph;

Graph *graph_new(HandleKind kind);
Graph *graph_clone(const Graph *graph, HandleKind kind);
void graph_free(Graph *graph);

// Takes over the work.
Node *graph_add(Graph *graph, Work work, const Nodes *after);
// Adds the nodes that the set does not have yet.
void graph_merge_nodes(Nodes *set, const Nodes *more);
// Whether every node is one of these, or comes before one.
bool graph_ends_at(const Graph *graph, const Nodes *ends);
// Copies of the graph's work, in a seeded choice of the legal orders. The caller frees the array.
Work *graph_linearize(const Graph *graph);

#endif
