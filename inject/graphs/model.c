#include "inject/graphs/model.h"

#include <stdlib.h>

#include "inject/system/driver.h"

CUfunction kernel_of_params(const CUDA_KERNEL_NODE_PARAMS_v3 *params) {
    return params->func ? params->func : (CUfunction)params->kern;
}

CUcontext context_of_params(const CUDA_KERNEL_NODE_PARAMS_v3 *params) {
    return params->func ? NULL : params->ctx;
}

static const char *refusal_of(const TopologyNode *node) {
    CUkernelNodeAttrValue value;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return "its graph allocates or frees memory, and so cannot be cloned";
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        return "its graph has a conditional node, and so cannot be cloned";
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return !driver.GraphKernelNodeGetAttribute(
                   node->handle, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value) &&
                       value.deviceUpdatableKernelNode.deviceUpdatable
                   ? "its graph has a node that the device may change"
                   : NULL;
    default:
        return NULL;
    }
}

static bool read_node(Model *model, CUgraph graph, size_t index, const CallStack *stack) {
    const TopologyNode *shape = &model->topology.nodes[index];
    ModelNode *node = &model->nodes[index];
    node->name = shape->handle;
    if (!notes_find(graph, shape->handle, &node->note)) {
        node->note.stack = *stack;
    }
    if (shape->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        CUDA_KERNEL_NODE_PARAMS_v2 params = {0};
        driver.GraphKernelNodeGetParams(shape->handle, &params);
        node->kernel = kernels_find(params.func ? params.func : (CUfunction)params.kern);
    }
    if (shape->child && !(node->child = model_read(shape->child, stack))) {
        return false;
    }
    if (!model->refusal) {
        model->refusal = node->child ? node->child->refusal : refusal_of(shape);
    }
    return true;
}

static bool is_anchored(const Model *model, const CapturedCall *call) {
    bool found = true;
    for (size_t i = 0; i < call->anchors.count; i++) {
        found &= topology_find(&model->topology, call->anchors.items[i]) != NO_NODE;
    }
    return found;
}

// Forgets a captured library call. Its kernels then count as ops of their own.
static void drop_call(Model *model, uint64_t id) {
    for (size_t i = 0; id && i < model->calls.count; i++) {
        if (model->calls.items[i] && model->calls.items[i]->id == id) {
            captured_call_free(model->calls.items[i]);
            model->calls.items[i] = NULL;
        }
    }
    for (size_t i = 0; id && i < model->topology.count; i++) {
        Note *note = &model->nodes[i].note;
        note->call = note->call == id ? 0 : note->call;
    }
}

static int compare_ids(const void *id, const void *call) {
    uint64_t first = *(const uint64_t *)id, second = (*(CapturedCall *const *)call)->id;
    return (first > second) - (first < second);
}

static bool read_calls(Model *model, CUgraph graph) {
    CapturedCalls *calls = &model->calls;
    if (!notes_calls(graph, calls)) {
        return false;
    }
    for (size_t i = 0; i < model->topology.count; i++) {
        uint64_t *id = &model->nodes[i].note.call;
        if (calls->count == 0 ||
            !bsearch(id, calls->items, calls->count, sizeof(CapturedCall *), compare_ids)) {
            *id = 0;
        }
    }
    for (size_t i = 0; i < calls->count; i++) {
        if (!is_anchored(model, calls->items[i])) {
            drop_call(model, calls->items[i]->id);
        }
    }
    return true;
}

static void clone_graph(Model *model, CUgraph graph) {
    CUresult status = driver.GraphClone(&model->clone, graph);
    if (status != CUDA_SUCCESS) {
        model->clone = NULL;
    }
    for (size_t i = 0; !status && i < model->topology.count; i++) {
        status =
            driver.GraphNodeFindInClone(&model->nodes[i].own, model->nodes[i].name, model->clone);
    }
    if (status != CUDA_SUCCESS) {
        model->refusal = "the driver did not clone its graph";
    }
}

Model *model_read(CUgraph graph, const CallStack *stack) {
    Model *model = calloc(1, sizeof *model);
    bool is_read = model && topology_read(&model->topology, graph) == CUDA_SUCCESS &&
                   (model->nodes = calloc(model->topology.count + 1, sizeof(ModelNode)));
    for (size_t i = 0; is_read && i < model->topology.count; i++) {
        is_read = read_node(model, graph, i, stack);
    }
    if (!is_read || !read_calls(model, graph)) {
        model_free(model);
        return NULL;
    }
    if (!model->refusal) {
        clone_graph(model, graph);
    }
    return model;
}

void model_free(Model *model) {
    if (!model) {
        return;
    }
    for (size_t i = 0; model->nodes && i < model->topology.count; i++) {
        model_free(model->nodes[i].child);
    }
    for (size_t i = 0; i < model->calls.count; i++) {
        captured_call_free(model->calls.items[i]);
    }
    if (model->clone) {
        driver.GraphDestroy(model->clone);
    }
    topology_free(&model->topology);
    free(model->calls.items);
    free(model->nodes);
    free(model);
}

void model_forget_clones(Model *model) {
    model->clone = NULL;
    for (size_t i = 0; i < model->topology.count; i++) {
        if (model->nodes[i].child) {
            model_forget_clones(model->nodes[i].child);
        }
    }
}

static void forget_names(Model *model) {
    for (size_t i = 0; i < model->topology.count; i++) {
        model->nodes[i].name = NULL;
        if (model->nodes[i].child) {
            forget_names(model->nodes[i].child);
        }
    }
}

static bool has_disabled_nodes(const Model *model) {
    bool found = false;
    for (size_t i = 0; i < model->topology.count; i++) {
        const ModelNode *node = &model->nodes[i];
        found |= node->is_disabled || (node->child && has_disabled_nodes(node->child));
    }
    return found;
}

static void inherit_call_stacks(Model *model, const Model *old) {
    for (size_t i = 0; i < model->calls.count && model->calls.count == old->calls.count; i++) {
        CapturedCall *call = model->calls.items[i];
        if (call && old->calls.items[i] && call->op.name == old->calls.items[i]->op.name) {
            call->stack = old->calls.items[i]->stack;
        }
    }
}

// An updated node keeps its name and whether it is enabled, and with the same kernel it stays the
// same operator. Only for graphs that were built in the same order is the driver's pairing known.
static bool inherit(Model *model, const Model *old) {
    if (!topologies_match(&model->topology, &old->topology)) {
        forget_names(model);
        return !has_disabled_nodes(old);
    }
    bool is_known = true;
    for (size_t i = 0; i < model->topology.count; i++) {
        ModelNode *node = &model->nodes[i];
        const ModelNode *former = &old->nodes[i];
        node->name = former->name;
        node->is_disabled = former->is_disabled;
        if (node->kernel && node->kernel == former->kernel) {
            node->note.stack = former->note.stack;
        }
        if (node->is_disabled && node->kernel) {
            drop_call(model, node->note.call);
        }
        is_known &= !node->child || inherit(node->child, former->child);
    }
    inherit_call_stacks(model, old);
    return is_known;
}

bool model_update(Model **model, CUgraph graph, const CallStack *stack) {
    Model *updated = model_read(graph, stack);
    if (!updated) {
        return false;
    }
    bool is_known = inherit(updated, *model);
    model_free(*model);
    *model = updated;
    return is_known && !updated->refusal;
}

// Sets `model` to the model that holds the node, which may be that of a child graph.
static ModelNode *find_named(Model **model, CUgraphNode name) {
    Model *outer = *model;
    for (size_t i = 0; i < outer->topology.count; i++) {
        ModelNode *node = &outer->nodes[i];
        *model = node->name == name ? outer : node->child;
        node = node->name == name ? node : node->child ? find_named(model, name) : NULL;
        if (node) {
            return node;
        }
    }
    return NULL;
}

bool model_set(Model *model, CUgraphNode name, const CUgraphNodeParams *params) {
    ModelNode *node = find_named(&model, name);
    if (!node) {
        return false;
    }
    if (node->child) {
        return model_update(&node->child, params->graph.graph, &node->note.stack);
    }
    if (node->kernel) {
        drop_call(model, node->note.call);
        node->note.kernel = kernel_of_params(&params->kernel);
        node->kernel = kernels_find(node->note.kernel);
    }
    CUgraphNodeParams copy = *params;
    return node->own && driver.GraphNodeSetParams(node->own, &copy) == CUDA_SUCCESS;
}

bool model_enable(Model *model, CUgraphNode name, bool is_enabled) {
    ModelNode *node = find_named(&model, name);
    if (node && node->kernel && !is_enabled) {
        drop_call(model, node->note.call);
    }
    if (node) {
        node->is_disabled = !is_enabled;
    }
    return node != NULL;
}
