// Changes an executable graph, a node at a time or as a whole, within the limits of cuda.h.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/api/nodes.h"

#include <stdlib.h>
#include <string.h>

typedef CUgraphExecUpdateResultInfo Outcome;

static Outcome update(Graph *old, const Graph *given, bool applies);

static bool is_linear(const CopyWork *copy) {
    return copy->height == 1 && copy->depth == 1;
}

static bool stays_in_place(uint64_t old, uint64_t given) {
    const Region *first = region_at(old);
    const Region *second = region_at(given);
    return !first || (second && first->context == second->context &&
                      region_is_on_host(first) == region_is_on_host(second));
}

static bool may_change_copy(const CopyWork *old, const CopyWork *given) {
    return stays_in_place(old->to.address, given->to.address) &&
           stays_in_place(old->from.address, given->from.address);
}

static bool may_change_memset(const MemsetWork *old, const MemsetWork *given) {
    return stays_in_place(old->address, given->address) && old->height == given->height &&
           (old->height == 1 || (old->width == given->width && old->pitch == given->pitch &&
                                 old->element_bytes == given->element_bytes));
}

static CUgraphExecUpdateResult judge_kernel(const KernelWork *old, const KernelWork *given) {
    if (kernel_check_loaded(old) || kernel_check_loaded(given) ||
        old->function->module->context != given->function->module->context) {
        return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
    }
    return old->launch.cooperative == given->launch.cooperative
               ? CU_GRAPH_EXEC_UPDATE_SUCCESS
               : CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
}

static CUgraphExecUpdateResult judge(const Task *old, const Task *given) {
    if (old->type != given->type) {
        return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    }
    if (old->child) {
        return update(old->child, given->child, false).result;
    }
    if (old->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        return judge_kernel(&old->work.kernel, &given->work.kernel);
    }
    bool allowed = old->type == CU_GRAPH_NODE_TYPE_MEMCPY
                       ? may_change_copy(&old->work.copy, &given->work.copy)
                       : old->type != CU_GRAPH_NODE_TYPE_MEMSET ||
                             may_change_memset(&old->work.memset, &given->work.memset);
    return allowed ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
}

// The node keeps its identity, and whether it is enabled.
static void apply(Node *node, const Task *given) {
    if (given->child) {
        update(node->task.child, given->child, true);
    } else {
        nodes_replace_task(node, task_clone(given));
    }
}

// Exits are paired in their order, and the nodes before them by the order of edges.
typedef struct {
    Nodes old, given; // the pairs so far
    Node **partners;  // of the old nodes, by index
    bool *is_taken;   // of the given ones
} Pairing;

static bool pair(Pairing *pairing, Node *old, Node *given) {
    if (!pairing->partners[old->index] && !pairing->is_taken[given->index]) {
        pairing->partners[old->index] = given;
        pairing->is_taken[given->index] = true;
        LIST_PUSH(&pairing->old, old);
        LIST_PUSH(&pairing->given, given);
    }
    return pairing->partners[old->index] == given;
}

static Outcome pair_dependencies(Pairing *pairing, const Node *old, Node *given) {
    Outcome mismatch = {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, .errorNode = given};
    if (old->after.count != given->after.count) {
        return mismatch;
    }
    for (size_t i = 0; i < old->after.count; i++) {
        Edge first = old->after.items[i];
        Edge second = given->after.items[i];
        if (!pair(pairing, first.from, second.from) ||
            memcmp(&first.data, &second.data, sizeof first.data) != 0) {
            mismatch.errorFromNode = second.from;
            return mismatch;
        }
    }
    CUgraphExecUpdateResult result = judge(&old->task, &given->task);
    return (Outcome){result, .errorNode = result ? given : NULL};
}

static Outcome pair_all(Pairing *pairing, const Graph *old, const Graph *given) {
    Nodes old_exits = graph_exits(old);
    Nodes given_exits = graph_exits(given);
    Outcome outcome = {0};
    if (old->nodes.count != given->nodes.count || old_exits.count != given_exits.count) {
        outcome.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    }
    for (size_t i = 0; !outcome.result && i < old_exits.count; i++) {
        pair(pairing, old_exits.items[i], given_exits.items[i]);
    }
    for (size_t i = 0; !outcome.result && i < pairing->old.count; i++) {
        outcome = pair_dependencies(pairing, pairing->old.items[i], pairing->given.items[i]);
    }
    free(old_exits.items);
    free(given_exits.items);
    return outcome;
}

static Outcome update(Graph *old, const Graph *given, bool applies) {
    Pairing pairing = {.partners = sim_alloc(old->nodes.count * sizeof(Node *)),
                       .is_taken = sim_alloc(given->nodes.count * sizeof(bool))};
    Outcome outcome = pair_all(&pairing, old, given);
    for (size_t i = 0; applies && !outcome.result && i < pairing.old.count; i++) {
        apply(pairing.old.items[i], &pairing.given.items[i]->task);
    }
    if (applies && !outcome.result) {
        user_objects_drop(&old->owned, old->last_launch);
        user_objects_share(&old->owned, &given->owned);
    }
    free(pairing.old.items);
    free(pairing.given.items);
    free(pairing.partners);
    free(pairing.is_taken);
    return outcome;
}

CUresult executables_update(CUgraphExec executable, CUgraph given, Outcome *outcome) {
    Graph *graph = handle_find(executable, HANDLE_GRAPH_EXEC);
    TRY(ANSWER(outcome, (Outcome){.result = CU_GRAPH_EXEC_UPDATE_ERROR}));
    if (!graph || graphs_check_finished(given)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    stats.graph_builds++;
    *outcome = update(graph, given, true);
    return outcome->result ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE : CUDA_SUCCESS;
}

static Node *find_copy(const Graph *graph, const Node *original) {
    Node *found = NULL;
    for (size_t i = 0; !found && i < graph->nodes.count; i++) {
        Node *node = graph->nodes.items[i];
        if (node->original == original->handle.id) {
            found = node;
        } else if (node->task.child) {
            found = find_copy(node->task.child, original);
        }
    }
    return found;
}

// A node is named by its original, which must still exist.
static CUresult find(CUgraphExec executable, const Node *original, Node **node) {
    const Graph *graph = handle_find(executable, HANDLE_GRAPH_EXEC);
    *node = graph && handle_find(original, HANDLE_NODE) ? find_copy(graph, original) : NULL;
    return *node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult executables_set(CUgraphExec executable, CUgraphNode original, CUgraphNodeParams *params) {
    Node *node = NULL;
    Task task;
    TRY(find(executable, original, &node));
    TRY(nodes_make_task(params, &task));
    if (task.type == CU_GRAPH_NODE_TYPE_KERNEL && node->task.type == task.type) {
        task.work.kernel.launch.cooperative = node->task.work.kernel.launch.cooperative;
    }
    bool allowed = judge(&node->task, &task) == CU_GRAPH_EXEC_UPDATE_SUCCESS &&
                   (task.type != CU_GRAPH_NODE_TYPE_MEMCPY ||
                    (is_linear(&task.work.copy) && is_linear(&node->task.work.copy)));
    if (allowed) {
        apply(node, &task);
    }
    task_free(&task);
    return allowed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult find_switchable(CUgraphExec executable, const Node *original, Node **node) {
    TRY(find(executable, original, node));
    return (*node)->task.type <= CU_GRAPH_NODE_TYPE_MEMSET ? CUDA_SUCCESS
                                                           : CUDA_ERROR_INVALID_VALUE;
}

CUresult executables_enable(CUgraphExec executable, CUgraphNode original, unsigned enabled) {
    Node *node = NULL;
    TRY(find_switchable(executable, original, &node));
    node->disabled = !enabled;
    return CUDA_SUCCESS;
}

CUresult executables_is_enabled(CUgraphExec executable, CUgraphNode original, unsigned *enabled) {
    Node *node = NULL;
    TRY(find_switchable(executable, original, &node));
    return ANSWER(enabled, !node->disabled);
}
