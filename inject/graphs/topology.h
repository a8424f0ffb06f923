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

// The caller frees the topology, even after a failure.
CUresult topology_read(Topology *topology, CUgraph graph);
void topology_free(Topology *topology);

// Returns the node's index, or NO_NODE. The handle need not be valid any more.
size_t topology_find(const Topology *topology, CUgraphNode handle);

// Whether nodes of the same index have the same type and the same edges, in the same order.
bool topologies_match(const Topology *a, const Topology *b);

// Sets the list to the nodes that `node` depends on.
CUresult topology_dependencies(CUgraphNode node, NodeList *list);

// A frontier is the nodes that a capturing stream's next node would follow. It is valid until the
// stream's next use.
typedef struct {
    cuuint64_t capture;
    CUgraph graph;
    const CUgraphNode *nodes;
    size_t count;
} Frontier;

// Returns false unless the stream is capturing.
bool topology_frontier(CUstream stream, Frontier *frontier);

// Whether the frontier depends on the node. The search is bounded, so it returns false for a
// distant node too.
bool topology_follows(const Frontier *frontier, CUgraphNode node);

// These functions return false when they run out of memory.
bool node_list_add(NodeList *list, CUgraphNode node);
bool node_list_set(NodeList *list, const CUgraphNode *nodes, size_t count);

#endif
