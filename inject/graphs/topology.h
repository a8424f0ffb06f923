// The shape of a graph at one moment: its nodes, their edges, and an order to run them in.
#ifndef FIRSTNAN_INJECT_GRAPHS_TOPOLOGY_H
#define FIRSTNAN_INJECT_GRAPHS_TOPOLOGY_H

#include <cuda.h>
#include <stdbool.h>

#include "base/list.h"

#define NO_NODE SIZE_MAX

typedef LIST(CUgraphNode) NodeList;

typedef struct {
    CUgraphNode handle;
    CUgraphNodeType type;
    CUgraph child;
    size_t *after; // the nodes that it depends on
    size_t after_count, dependents;
    size_t rank; // its place in `order`
} TopologyNode;

// Nodes are named by their index in the driver's list.
typedef struct {
    size_t count;
    TopologyNode *nodes;
    size_t *order; // that of the list, as far as the edges allow
    TopologyNode **by_handle;
} Topology;

// Free it even after a failure.
CUresult topology_read(Topology *topology, CUgraph graph);
void topology_free(Topology *topology);

// The handle need not be valid any more.
size_t topology_find(const Topology *topology, CUgraphNode handle);

// Whether nodes of the same index have the same type and the same edges, in the same order.
bool topologies_match(const Topology *a, const Topology *b);

// Replaces the list by what the node depends on.
CUresult topology_dependencies(CUgraphNode node, NodeList *list);

// What a capturing stream's next node would follow. It holds until the stream's next use.
typedef struct {
    cuuint64_t capture;
    CUgraph graph;
    const CUgraphNode *nodes;
    size_t count;
} Frontier;

// False unless the stream is capturing.
bool topology_frontier(CUstream stream, Frontier *frontier);

// False too if the node is far behind.
bool topology_follows(const Frontier *frontier, CUgraphNode node);

// These are false when memory runs out.
bool node_list_add(NodeList *list, CUgraphNode node);
bool node_list_set(NodeList *list, const CUgraphNode *nodes, size_t count);

#endif
