#include "inject/graphs/topology.h"

#include <stdlib.h>
#include <string.h>

#include "inject/system/driver.h"

enum {
    MOST_WALKED = 1024
};

bool node_list_add(NodeList *list, CUgraphNode node) {
    CUgraphNode *place = LIST_APPEND(list);
    if (place) {
        *place = node;
    }
    return place != NULL;
}

// With no `nodes`, it only makes room.
bool node_list_set(NodeList *list, const CUgraphNode *nodes, size_t count) {
    list->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!node_list_add(list, nodes ? nodes[i] : NULL)) {
            return false;
        }
    }
    return true;
}

// The driver refuses to list a programmatic edge without its data.
CUresult topology_dependencies(CUgraphNode node, NodeList *list) {
    size_t count = list->count = 0;
    CUresult status = driver.GraphNodeGetDependencies(node, NULL, NULL, &count);
    if (status != CUDA_SUCCESS || count == 0) {
        return status;
    }
    CUgraphEdgeData *data = calloc(count, sizeof *data);
    status = data && node_list_set(list, NULL, count)
                 ? driver.GraphNodeGetDependencies(node, list->items, data, &count)
                 : CUDA_ERROR_OUT_OF_MEMORY;
    free(data);
    return status;
}

bool topology_frontier(CUstream stream, Frontier *frontier) {
    CUstreamCaptureStatus status;
    const CUgraphEdgeData *data;
    return driver.StreamGetCaptureInfo(stream, &status, &frontier->capture, &frontier->graph,
                                       &frontier->nodes, &data, &frontier->count) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

bool topology_follows(const Frontier *frontier, CUgraphNode node) {
    NodeList seen = {0}, earlier = {0};
    bool goes_on = node && node_list_set(&seen, frontier->nodes, frontier->count), found = false;
    for (size_t at = 0; goes_on && !found && at < seen.count && at < MOST_WALKED; at++) {
        found = seen.items[at] == node;
        goes_on = topology_dependencies(seen.items[at], &earlier) == CUDA_SUCCESS;
        for (size_t i = 0; goes_on && i < earlier.count; i++) {
            goes_on = node_list_add(&seen, earlier.items[i]);
        }
    }
    free(seen.items);
    free(earlier.items);
    return found;
}

static int compare_handles(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)(*(TopologyNode *const *)a)->handle;
    uintptr_t second = (uintptr_t)(*(TopologyNode *const *)b)->handle;
    return (first > second) - (first < second);
}

size_t topology_find(const Topology *topology, CUgraphNode handle) {
    const TopologyNode *key = &(TopologyNode){.handle = handle};
    TopologyNode **found = bsearch(&key, topology->by_handle, topology->count,
                                   sizeof(TopologyNode *), compare_handles);
    return found ? (size_t)(*found - topology->nodes) : NO_NODE;
}

static CUresult list_nodes(Topology *topology, CUgraph graph, NodeList *scratch) {
    size_t count = 0;
    CUresult status = driver.GraphGetNodes(graph, NULL, &count);
    topology->nodes = calloc(count + 1, sizeof(TopologyNode));
    topology->order = calloc(count + 1, sizeof(size_t));
    topology->by_handle = calloc(count + 1, sizeof(TopologyNode *));
    if (!topology->nodes || !topology->order || !topology->by_handle ||
        !node_list_set(scratch, NULL, count)) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (status || (count > 0 && (status = driver.GraphGetNodes(graph, scratch->items, &count)))) {
        return status;
    }
    topology->count = count;
    for (size_t i = 0; i < count; i++) {
        topology->nodes[i] = (TopologyNode){.handle = scratch->items[i], .rank = NO_NODE};
        topology->by_handle[i] = &topology->nodes[i];
    }
    qsort(topology->by_handle, count, sizeof(TopologyNode *), compare_handles);
    return CUDA_SUCCESS;
}

static CUresult read_node(Topology *topology, TopologyNode *node, NodeList *scratch) {
    CUresult status;
    if ((status = driver.GraphNodeGetType(node->handle, &node->type)) ||
        (node->type == CU_GRAPH_NODE_TYPE_GRAPH &&
         (status = driver.GraphChildGraphNodeGetGraph(node->handle, &node->child))) ||
        (status = topology_dependencies(node->handle, scratch))) {
        return status;
    }
    if (!(node->after = calloc(scratch->count + 1, sizeof(size_t)))) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < scratch->count; i++) {
        size_t earlier = topology_find(topology, scratch->items[i]);
        if (earlier == NO_NODE) {
            return CUDA_ERROR_NOT_FOUND;
        }
        node->after[node->after_count++] = earlier;
        topology->nodes[earlier].dependents++;
    }
    return CUDA_SUCCESS;
}

// A depth-first walk, whose stack grows down from the end of `order`. A node on the stack holds in
// `rank` the number of its edges that have been followed.
static void place_after_its_dependencies(Topology *topology, size_t index, size_t *placed) {
    size_t top = topology->count;
    topology->order[--top] = index;
    topology->nodes[index].rank = 0;
    while (top < topology->count) {
        index = topology->order[top];
        TopologyNode *node = &topology->nodes[index];
        if (node->rank == node->after_count) {
            top++;
            node->rank = *placed;
            topology->order[(*placed)++] = index;
        } else if (topology->nodes[index = node->after[node->rank++]].rank == NO_NODE) {
            topology->order[--top] = index;
            topology->nodes[index].rank = 0;
        }
    }
}

CUresult topology_read(Topology *topology, CUgraph graph) {
    NodeList scratch = {0};
    *topology = (Topology){0};
    CUresult status = list_nodes(topology, graph, &scratch);
    for (size_t i = 0; !status && i < topology->count; i++) {
        status = read_node(topology, &topology->nodes[i], &scratch);
    }
    for (size_t i = 0, placed = 0; !status && i < topology->count; i++) {
        if (topology->nodes[i].rank == NO_NODE) {
            place_after_its_dependencies(topology, i, &placed);
        }
    }
    free(scratch.items);
    return status;
}

void topology_free(Topology *topology) {
    for (size_t i = 0; i < topology->count; i++) {
        free(topology->nodes[i].after);
    }
    free(topology->nodes);
    free(topology->order);
    free(topology->by_handle);
}

bool topologies_match(const Topology *a, const Topology *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        const TopologyNode *first = &a->nodes[i], *second = &b->nodes[i];
        same = first->type == second->type && first->after_count == second->after_count &&
               memcmp(first->after, second->after, first->after_count * sizeof(size_t)) == 0;
    }
    return same;
}
