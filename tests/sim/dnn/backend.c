// The backend API, for a graph of one forward convolution of floats. Like NVIDIA's, it takes only
// finalised descriptors into others, keeps no pointer to them, and gives nothing back but engines.
#include "tests/sim/dnn/kernels.h"

#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are long

enum {
    X,
    W,
    Y,
    TENSORS
};

// A tensor is the first of its own, and a variant pack has only identifiers and addresses.
typedef struct {
    View views[TENSORS];
    int64_t ids[TENSORS];
    const void *addresses[TENSORS];
    float alpha, beta;
} Contents;

typedef struct {
    cudnnBackendDescriptorType_t type;
    bool is_final;
    Contents contents;
} Descriptor;

EXPORT cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, void **made) {
    *made = sim_clone(&(Descriptor){.type = type}, sizeof(Descriptor));
    return CUDNN_STATUS_SUCCESS;
}

EXPORT cudnnStatus_t cudnnBackendDestroyDescriptor(void *descriptor) {
    free(descriptor);
    return CUDNN_STATUS_SUCCESS;
}

EXPORT cudnnStatus_t cudnnBackendFinalize(void *descriptor) {
    ((Descriptor *)descriptor)->is_final = true;
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t take(void *to, size_t bytes, const void *values, size_t given) {
    if (given != bytes) {
        return dnn_unsupported("attribute of this size");
    }
    memcpy(to, values, bytes);
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t take_tensor(Contents *to, int place, const Contents *tensor) {
    to->views[place] = tensor->views[0];
    to->ids[place] = tensor->ids[0];
    return CUDNN_STATUS_SUCCESS;
}

static cudnnStatus_t take_descriptor(Contents *to, cudnnBackendAttributeName_t name,
                                     const Descriptor *from) {
    TRY(dnn_require(from->is_final));
    switch (name) {
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X:
        return take_tensor(to, X, &from->contents);
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W:
        return take_tensor(to, W, &from->contents);
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y:
        return take_tensor(to, Y, &from->contents);
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC:
        return CUDNN_STATUS_SUCCESS;
    case CUDNN_ATTR_OPERATIONGRAPH_OPS:
    case CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH:
    case CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG:
        *to = from->contents;
        return CUDNN_STATUS_SUCCESS;
    default:
        return dnn_unsupported("graph of this kind");
    }
}

// A convolution's own settings are taken on trust, and show in the sizes of its tensors.
EXPORT cudnnStatus_t cudnnBackendSetAttribute(void *handle, cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type, int64_t count,
                                              const void *values) {
    Descriptor *descriptor = handle;
    TRY(dnn_require(descriptor && !descriptor->is_final && values && count > 0));
    Contents *to = &descriptor->contents;
    size_t bytes = count * (type == CUDNN_TYPE_FLOAT ? sizeof(float) : sizeof(int64_t));
    switch (name) {
    case CUDNN_ATTR_TENSOR_DATA_TYPE:
        return *(const cudnnDataType_t *)values == CUDNN_DATA_FLOAT
                   ? CUDNN_STATUS_SUCCESS
                   : dnn_unsupported("tensor of this type");
    case CUDNN_ATTR_TENSOR_DIMENSIONS:
        return take(to->views[0].sizes, sizeof to->views[0].sizes, values, bytes);
    case CUDNN_ATTR_TENSOR_STRIDES:
        return take(to->views[0].strides, sizeof to->views[0].strides, values, bytes);
    case CUDNN_ATTR_TENSOR_UNIQUE_ID:
        return take(to->ids, sizeof *to->ids, values, bytes);
    case CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS:
        return take(to->ids, sizeof to->ids, values, bytes);
    case CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS:
        return take(to->addresses, sizeof to->addresses, values, bytes);
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA:
        return take(&to->alpha, sizeof to->alpha, values, bytes);
    case CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA:
        return take(&to->beta, sizeof to->beta, values, bytes);
    default:
        if (type != CUDNN_TYPE_BACKEND_DESCRIPTOR) {
            return CUDNN_STATUS_SUCCESS;
        }
        return count == 1 ? take_descriptor(to, name, *(Descriptor *const *)values)
                          : dnn_unsupported("graph of several operations");
    }
}

EXPORT cudnnStatus_t cudnnBackendGetAttribute(void *handle, cudnnBackendAttributeName_t name,
                                              cudnnBackendAttributeType_t type UNUSED, int64_t room,
                                              int64_t *count, void *values) {
    const Descriptor *descriptor = handle;
    TRY(dnn_require(descriptor && descriptor->is_final && count));
    if (name != CUDNN_ATTR_ENGINEHEUR_RESULTS) {
        return CUDNN_STATUS_NOT_SUPPORTED;
    }
    *count = 1;
    if (room > 0) {
        Descriptor *configuration = *(Descriptor **)values;
        configuration->contents = descriptor->contents;
        configuration->is_final = true;
    }
    return CUDNN_STATUS_SUCCESS;
}

static View bound(const Contents *plan, int tensor, const Contents *pack) {
    const void *address = NULL;
    for (int i = 0; i < TENSORS; i++) {
        address = pack->ids[i] == plan->ids[tensor] ? pack->addresses[i] : address;
    }
    return view_at(&plan->views[tensor], address);
}

EXPORT cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, void *plan_handle,
                                         void *pack_handle) {
    const Descriptor *plan = plan_handle, *pack = pack_handle;
    TRY(dnn_require(plan->type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR && plan->is_final &&
                    pack->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR && pack->is_final));
    const Contents *graph = &plan->contents;
    Convolution convolution = {bound(graph, X, &pack->contents), bound(graph, W, &pack->contents),
                               bound(graph, Y, &pack->contents), graph->alpha, graph->beta};
    TRY(dnn_require(convolution.x.address && convolution.w.address && convolution.y.address));
    return launch_convolution(handle, convolution);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
