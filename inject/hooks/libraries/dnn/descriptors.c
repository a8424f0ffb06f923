#include "inject/hooks/libraries/dnn/descriptors.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "inject/hooks/libraries/data_types.h"
#include "inject/hooks/libraries/dnn/layout.h"
#include "inject/hooks/libraries/dnn/roles.h"
#include "inject/system/lock.h"

typedef struct {
    int64_t id;
    Layout layout;
    int stride_count;
    bool is_virtual, is_by_value;
    bool is_irregular; // vectorised, reordered or ragged, so that its strides do not tell all
    Role role;
    bool is_blended; // an output that is read too
} GraphTensor;

typedef LIST(int64_t) Words;

typedef struct {
    const void *handle;
    cudnnBackendDescriptorType_t type;
    const char *doubt;           // why a plan that is made of it cannot be checked, or NULL
    GraphTensor tensor;          // of a tensor
    bool has_beta, is_inference; // of an operation
    LIST(GraphTensor) tensors;   // in memory: of an operation, and of all that is made from it
    Words ids, addresses;        // of a variant pack
} Descriptor;

static const char out_of_memory[] = "firstnan ran out of host memory";
static const char unseen[] = "firstnan did not see how its plan was built";

static Lock lock;
static void *tree;

static int compare(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const Descriptor *)a)->handle;
    uintptr_t second = (uintptr_t)((const Descriptor *)b)->handle;
    return (first > second) - (first < second);
}

static Descriptor *find(const void *handle) {
    Descriptor **found = tfind(&(Descriptor){.handle = handle}, &tree, compare);
    return found ? *found : NULL;
}

static void doubt(Descriptor *descriptor, const char *reason) {
    descriptor->doubt = descriptor->doubt ? descriptor->doubt : reason;
}

void descriptors_forget(const void *handle) {
    lock_take(&lock);
    Descriptor *descriptor = find(handle);
    if (descriptor) {
        tdelete(descriptor, &tree, compare);
        free(descriptor->tensors.items);
        free(descriptor->ids.items);
        free(descriptor->addresses.items);
        free(descriptor);
    }
    lock_release(&lock);
}

// If memory runs out, the descriptor stays unknown, and so does any plan that is made of it.
void descriptors_created(const void *handle, cudnnBackendDescriptorType_t type) {
    descriptors_forget(handle);
    Descriptor *descriptor = malloc(sizeof *descriptor);
    if (!descriptor) {
        return;
    }
    *descriptor = (Descriptor){.handle = handle, .type = type};
    lock_take(&lock);
    if (!tsearch(descriptor, &tree, compare)) {
        free(descriptor);
    }
    lock_release(&lock);
}

static int copy_dimensions(int64_t *to, Attribute attribute) {
    if (attribute.count > CUDNN_DIM_MAX) {
        return 0;
    }
    memcpy(to, attribute.values, attribute.count * sizeof *to);
    return (int)attribute.count;
}

static void set_in_tensor(GraphTensor *tensor, Attribute attribute) {
    const void *value = attribute.values;
    switch (attribute.name) {
    case CUDNN_ATTR_TENSOR_UNIQUE_ID:
        tensor->id = *(const int64_t *)value;
        break;
    case CUDNN_ATTR_TENSOR_DATA_TYPE:
        tensor->layout.type = *(const cudnnDataType_t *)value;
        break;
    case CUDNN_ATTR_TENSOR_DIMENSIONS:
        tensor->layout.dimensions = copy_dimensions(tensor->layout.sizes, attribute);
        break;
    case CUDNN_ATTR_TENSOR_STRIDES:
        tensor->stride_count = copy_dimensions(tensor->layout.strides, attribute);
        break;
    case CUDNN_ATTR_TENSOR_IS_VIRTUAL:
        tensor->is_virtual = *(const char *)value;
        break;
    case CUDNN_ATTR_TENSOR_IS_BY_VALUE:
        tensor->is_by_value = *(const char *)value;
        break;
    case CUDNN_ATTR_TENSOR_VECTOR_COUNT:
        tensor->is_irregular |= *(const int64_t *)value > 1;
        break;
    case CUDNN_ATTR_TENSOR_REORDERING_MODE:
        tensor->is_irregular |= *(const cudnnBackendTensorReordering_t *)value != 0;
        break;
    case CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT:
    case CUDNN_ATTR_TENSOR_VECTORIZED_DIMENSION:
        break;
    default:
        tensor->is_irregular = true;
    }
}

static void set_words(Descriptor *pack, Words *words, Attribute attribute) {
    words->count = 0;
    for (int64_t i = 0; i < attribute.count; i++) {
        int64_t *word = LIST_APPEND(words);
        if (!word) {
            doubt(pack, out_of_memory);
            return;
        }
        memcpy(word, (const int64_t *)attribute.values + i, sizeof *word);
    }
}

static void append(Descriptor *descriptor, GraphTensor tensor) {
    GraphTensor *place = LIST_APPEND(&descriptor->tensors);
    if (place) {
        *place = tensor;
    } else {
        doubt(descriptor, out_of_memory);
    }
}

static void take_tensor(Descriptor *operation, GraphTensor tensor, Role role) {
    if (role.use == USE_LIMIT) {
        doubt(operation, "how much of its outputs it writes depends on lengths on the device");
    } else if (role.use == USE_UNKNOWN && !tensor.is_virtual) {
        doubt(operation, "its graph has an operation that firstnan does not know");
    } else if (role.use != USE_NONE && !tensor.is_virtual) {
        tensor.role = role;
        if (tensor.is_irregular || tensor.stride_count != tensor.layout.dimensions) {
            tensor.layout.dimensions = 0;
        }
        append(operation, tensor);
    }
}

// An operation is final by the time it joins a graph, so its settings are all known.
static void inherit(Descriptor *heir, const Descriptor *from) {
    doubt(heir, from ? from->doubt : unseen);
    for (size_t i = 0; from && i < from->tensors.count; i++) {
        GraphTensor tensor = from->tensors.items[i];
        tensor.is_blended |= from->has_beta;
        if (tensor.role.use == USE_STATISTIC) {
            tensor.role.use = from->is_inference ? USE_READ : USE_WRITE;
        }
        append(heir, tensor);
    }
}

static void start_afresh(Descriptor *descriptor) {
    descriptor->tensors.count = 0;
    descriptor->doubt = NULL;
}

// An operation may have a graph or another operation inside it. A plan's other parts, such as its
// cache of kernels, may hold graphs that it does not run.
static void take_descriptors(Descriptor *parent, Attribute attribute) {
    const void *const *handles = attribute.values;
    bool holds_graph = attribute.name == CUDNN_ATTR_OPERATIONGRAPH_OPS ||
                       attribute.name == CUDNN_ATTR_ENGINE_OPERATION_GRAPH ||
                       attribute.name == CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH ||
                       attribute.name == CUDNN_ATTR_ENGINECFG_ENGINE ||
                       attribute.name == CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG;
    bool is_plan = parent->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR;
    if (holds_graph) {
        start_afresh(parent);
    }
    for (int64_t i = 0; i < attribute.count; i++) {
        const Descriptor *child = find(handles[i]);
        if (child && child->type == CUDNN_BACKEND_TENSOR_DESCRIPTOR) {
            take_tensor(parent, child->tensor, role_of(attribute.name));
        } else if (holds_graph || (child ? !is_plan : handles[i] != NULL)) {
            inherit(parent, child);
        }
    }
}

static bool is_zero(Attribute attribute) {
    return attribute.type == CUDNN_TYPE_DOUBLE ? *(const double *)attribute.values == 0
                                               : *(const float *)attribute.values == 0;
}

static void set_in_pack(Descriptor *pack, Attribute attribute) {
    if (attribute.name == CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS) {
        set_words(pack, &pack->ids, attribute);
    } else if (attribute.name == CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS) {
        set_words(pack, &pack->addresses, attribute);
    } else if (attribute.name != CUDNN_ATTR_VARIANT_PACK_WORKSPACE) {
        doubt(pack, "its variant pack has more than addresses, such as shapes of its own");
    }
}

static void set_phase(Descriptor *operation, cudnnBackendNormFwdPhase_t phase) {
    operation->is_inference = phase == CUDNN_NORM_FWD_INFERENCE;
    if (!operation->is_inference && phase != CUDNN_NORM_FWD_TRAINING) {
        doubt(operation, UNKNOWN_MODE);
    }
}

static void set_in_other(Descriptor *descriptor, Attribute attribute) {
    switch (attribute.name) {
    case CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION:
        doubt(descriptor, unseen);
        break;
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA:
    case CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA:
    case CUDNN_ATTR_OPERATION_RESAMPLE_FWD_BETA:
    case CUDNN_ATTR_OPERATION_RESAMPLE_BWD_BETA:
        descriptor->has_beta = !is_zero(attribute);
        break;
    case CUDNN_ATTR_OPERATION_NORM_FWD_PHASE:
        set_phase(descriptor, *(const cudnnBackendNormFwdPhase_t *)attribute.values);
        break;
    default:
        if (attribute.type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
            take_descriptors(descriptor, attribute);
        }
    }
}

void descriptors_set(const void *handle, Attribute attribute) {
    lock_take(&lock);
    Descriptor *descriptor = attribute.count > 0 && attribute.values ? find(handle) : NULL;
    if (descriptor && descriptor->type == CUDNN_BACKEND_TENSOR_DESCRIPTOR) {
        set_in_tensor(&descriptor->tensor, attribute);
    } else if (descriptor && descriptor->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR) {
        set_in_pack(descriptor, attribute);
    } else if (descriptor) {
        set_in_other(descriptor, attribute);
    }
    lock_release(&lock);
}

void descriptors_got(const void *handle, Attribute attribute) {
    bool holds_graph = attribute.name == CUDNN_ATTR_ENGINEHEUR_RESULTS ||
                       attribute.name == CUDNN_ATTR_ENGINECFG_ENGINE ||
                       attribute.name == CUDNN_ATTR_ENGINE_OPERATION_GRAPH ||
                       attribute.name == CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG;
    const void *const *handles = attribute.values;
    lock_take(&lock);
    for (int64_t i = 0; holds_graph && handles && i < attribute.count; i++) {
        Descriptor *filled = find(handles[i]);
        if (filled) {
            start_afresh(filled);
            inherit(filled, find(handle));
        }
    }
    lock_release(&lock);
}

static const void *address_of(const Descriptor *pack, int64_t id) {
    for (size_t i = 0; i < pack->ids.count && i < pack->addresses.count; i++) {
        if (pack->ids.items[i] == id) {
            return (const void *)pack->addresses.items[i];
        }
    }
    return NULL;
}

// A tensor that one operation writes for another to read is not an input of the plan. No input is
// listed twice.
static bool is_input(const Descriptor *plan, const GraphTensor *tensor) {
    if (tensor->role.use == USE_WRITE) {
        return tensor->is_blended;
    }
    bool is_first = true;
    for (size_t i = 0; i < plan->tensors.count; i++) {
        const GraphTensor *other = &plan->tensors.items[i];
        is_first &= other->id != tensor->id || (other >= tensor && other->role.use != USE_WRITE);
    }
    return is_first;
}

static void add_tensor(Op *op, const Descriptor *plan, const GraphTensor *tensor,
                       const void *data) {
    if (tensor->is_by_value) {
        if (data && tensor->layout.type == CUDNN_DATA_FLOAT) {
            op_add_number(op, tensor->role.name, *(const float *)data);
        }
        return;
    }
    if (is_input(plan, tensor)) {
        dnn_add_input(op, tensor->role.name, data, &tensor->layout);
    }
    if (tensor->role.use == USE_WRITE && !data) {
        op_mark_unchecked(op, "an output of its plan is not in its variant pack");
    } else if (tensor->role.use == USE_WRITE) {
        dnn_add_output(op, tensor->role.name, data, &tensor->layout);
    }
}

static void add_tensors(Op *op, const Descriptor *plan, const Descriptor *pack) {
    bool writes = false;
    for (size_t i = 0; i < plan->tensors.count; i++) {
        const GraphTensor *tensor = &plan->tensors.items[i];
        add_tensor(op, plan, tensor, address_of(pack, tensor->id));
        writes |= tensor->role.use == USE_WRITE && !tensor->is_by_value;
    }
    if (!writes) {
        op_mark_unchecked(op, "firstnan found no output in its plan");
    }
}

void descriptors_describe(Op *op, const void *plan_handle, const void *pack_handle) {
    lock_take(&lock);
    const Descriptor *plan = find(plan_handle), *pack = find(pack_handle);
    if (plan && pack && (plan->doubt || pack->doubt)) {
        op_mark_unchecked(op, plan->doubt ? plan->doubt : pack->doubt);
    } else if (!plan || !pack || plan->tensors.count == 0) {
        op_mark_unchecked(op, unseen);
    } else {
        add_tensors(op, plan, pack);
    }
    lock_release(&lock);
}
