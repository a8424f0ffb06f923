#include "inject/hooks/libraries/dnn/legacy.h"

#include "inject/hooks/libraries/data_types.h"
#include "inject/hooks/libraries/dnn/layout.h"
#include "inject/hooks/libraries/dnn/library.h"

_Static_assert((int)CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION ==
                   (int)CUDNN_NORM_OPS_NORM_ADD_ACTIVATION,
               "both kinds of normalisation number their fusions alike");

static Layout read_tensor(const Call *call, void *descriptor) {
    __typeof__(cudnnGetTensorNdDescriptor) *get =
        call_companion(call, DNN_GET_TENSOR, "cudnnGetTensorNdDescriptor");
    Layout layout = {0};
    int count, sizes[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
    if (get && descriptor &&
        !get(descriptor, CUDNN_DIM_MAX, &layout.type, &count, sizes, strides)) {
        for (; layout.dimensions < count && count <= CUDNN_DIM_MAX; layout.dimensions++) {
            layout.sizes[layout.dimensions] = sizes[layout.dimensions];
            layout.strides[layout.dimensions] = strides[layout.dimensions];
        }
    }
    return layout;
}

// A filter is packed in each of these formats.
static Layout read_filter(const Call *call, void *descriptor) {
    __typeof__(cudnnGetFilterNdDescriptor) *get =
        call_companion(call, DNN_GET_FILTER, "cudnnGetFilterNdDescriptor");
    Layout layout = {.sizes = {1}, .strides = {1}};
    cudnnTensorFormat_t format;
    int count, sizes[CUDNN_DIM_MAX];
    if (get && descriptor &&
        !get(descriptor, CUDNN_DIM_MAX, &layout.type, &format, &count, sizes) &&
        count <= CUDNN_DIM_MAX &&
        (format == CUDNN_TENSOR_NCHW || format == CUDNN_TENSOR_NHWC ||
         format == CUDNN_TENSOR_NCHW_VECT_C)) {
        layout.dimensions = 1;
        for (int i = 0; i < count; i++) {
            layout.sizes[0] *= sizes[i];
        }
    }
    return layout;
}

static Layout read_layout(const Call *call, const Form *form, const Argument *arguments, size_t i) {
    void *descriptor = (void *)arguments[i].pointer;
    return form->parameters[i].role == DNN_FILTER_DESCRIPTOR ? read_filter(call, descriptor)
                                                             : read_tensor(call, descriptor);
}

// Returns 0 if no parameter has the role.
static size_t find_last(const Form *form, DnnRole role) {
    size_t i = form->count - 1;
    while (i > 0 && form->parameters[i].role != role) {
        i--;
    }
    return i;
}

// Adds the scalars as evidence, and finds which conditions hold.
static void read_scalars(Op *op, const Call *call, const Form *form, const Argument *arguments,
                         bool holds[DNN_CONDITIONS]) {
    size_t last = find_last(form, DNN_TENSOR_DESCRIPTOR); // earlier ones may be absent
    bool is_double = last > 0 && read_layout(call, form, arguments, last).type == CUDNN_DATA_DOUBLE;
    for (size_t i = 0; i < form->count; i++) {
        const Parameter *parameter = &form->parameters[i];
        if (parameter->role == DNN_FACTOR) {
            Scalar factor = {parameter->name, arguments[i].pointer,
                             is_double ? CUDA_R_64F : CUDA_R_32F, .on_host = true};
            op_add_scalar(op, factor);
            holds[parameter->place] |= !scalar_is_zero(factor);
        } else if (parameter->role == DNN_FUSION) {
            if ((uint32_t)arguments[i].word > CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION) {
                op_mark_unchecked(op, UNKNOWN_MODE);
            }
            holds[DNN_IF_ACTIVATED] = (int)arguments[i].word != CUDNN_BATCHNORM_OPS_BN;
            holds[DNN_IF_ADDED] = (int)arguments[i].word == CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION;
        } else if (parameter->role == DNN_INTEGER) {
            op_add_integer(op, parameter->name, (int)arguments[i].word);
        } else if (parameter->role == DNN_DOUBLE) {
            op_add_number(op, parameter->name, arguments[i].real);
        }
    }
}

// A descriptor is read only if one of its tensors is used. The others may be anything.
static void describe(Op *op, const Call *call, const Routine *routine, const Argument *arguments) {
    const Form *form = routine->form;
    bool holds[DNN_CONDITIONS] = {[DNN_ALWAYS] = true};
    read_scalars(op, call, form, arguments, holds);
    if (op->unchecked) {
        return;
    }
    size_t descriptor = 0, layout_of = 0;
    Layout layout = {0};
    for (size_t i = 0; i < form->count; i++) {
        const Parameter *parameter = &form->parameters[i];
        if (parameter->role == DNN_TENSOR_DESCRIPTOR || parameter->role == DNN_FILTER_DESCRIPTOR) {
            descriptor = i;
        }
        bool is_read =
            (parameter->role == DNN_IN || parameter->role == DNN_IN_OUT) && holds[parameter->place];
        bool is_written = parameter->role == DNN_IN_OUT ||
                          (parameter->role == DNN_OUT && holds[parameter->place]);
        if ((is_read || is_written) && arguments[i].pointer && layout_of != descriptor) {
            layout = read_layout(call, form, arguments, layout_of = descriptor);
        }
        if (is_read) {
            dnn_add_input(op, parameter->name, arguments[i].pointer, &layout);
        }
        if (is_written) {
            dnn_add_output(op, parameter->name, arguments[i].pointer, &layout);
        }
    }
}

static CUstream stream_of(const Call *call, const Routine *routine, const Argument *arguments) {
    return dnn_stream(call, (cudnnHandle_t)arguments[find_last(routine->form, DNN_HANDLE)].pointer);
}

const Family dnn_family = {.stream_of = stream_of, .describe = describe};
