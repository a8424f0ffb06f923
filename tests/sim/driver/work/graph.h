// A graph of work, built by a capture or by hand. An executable graph is a copy of one.
#ifndef FIRSTNAN_SIM_DRIVER_WORK_GRAPH_H
#define FIRSTNAN_SIM_DRIVER_WORK_GRAPH_H

#include "tests/sim/driver/work/user_object.h"

typedef struct CUgraph_st Graph;
typedef struct CUgraphNode_st Node;
typedef LIST(Node *) Nodes;

// What a node does.
typedef struct {
    CUgraphNodeType type;
    Work work;
    Graph *child;
    CUevent event;
} Task;

typedef struct {
    Node *from;
    CUgraphEdgeData data;
} Edge;

struct CUgraphNode_st {
    Handle handle;
    Graph *graph;
    size_t index;
    uint64_t original; // the ID of the node that it is a copy of
    Task task;
    LIST(Edge) after;
    bool disabled;
    void **arguments; // as last handed to the program
};

struct CUgraph_st {
    Handle handle;
    Nodes nodes;
    bool is_embedded;
    uint64_t original;  // the ID of the graph that it is a copy of
    Marker last_launch; // which the next one follows, on whatever stream
    UserObjects owned;
};

Task task_of_work(Work work);
Task task_clone(const Task *task);
void task_free(Task *task);

Graph *graph_new(HandleKind kind);
Graph *graph_clone(const Graph *graph, HandleKind kind);
void graph_free(Graph *graph);

// Takes over the task.
Node *graph_add(Graph *graph, Task task, const Nodes *after);
void graph_remove(Node *node);
Edge *graph_find_edge(const Node *from, const Node *to);
bool graph_edge_is_plain(CUgraphEdgeData data);

// Adds the nodes that the set does not have yet.
void graph_merge_nodes(Nodes *set, const Nodes *more);
// Whether every node from the `first` on is one of these, or comes before one.
bool graph_ends_at(const Graph *graph, size_t first, const Nodes *ends);
bool graph_has_memory_nodes(const Graph *graph);

// The caller frees these lists.
Nodes graph_exits(const Graph *graph);
// A seeded choice of the legal orders. Nodes are missing if there is a cycle.
Nodes graph_shuffle(const Graph *graph);

#endif
