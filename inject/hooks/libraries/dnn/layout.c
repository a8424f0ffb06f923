#include "inject/hooks/libraries/dnn/layout.h"

#include "inject/hooks/libraries/data_types.h"

enum {
    LEVELS = 3 // a Tensor's rows, columns and batches
};

typedef struct {
    int64_t size, stride;
} Axis;

static cudaDataType data_type_of(cudnnDataType_t type) {
    switch (type) {
    case CUDNN_DATA_FLOAT:
        return CUDA_R_32F;
    case CUDNN_DATA_DOUBLE:
        return CUDA_R_64F;
    case CUDNN_DATA_HALF:
        return CUDA_R_16F;
    case CUDNN_DATA_BFLOAT16:
        return CUDA_R_16BF;
    case CUDNN_DATA_FP8_E4M3:
        return CUDA_R_8F_E4M3;
    case CUDNN_DATA_FP8_E5M2:
        return CUDA_R_8F_E5M2;
    default:
        return UNKNOWN_DATA_TYPE;
    }
}

bool dnn_type_is_integer(cudnnDataType_t type) {
    return (type >= CUDNN_DATA_INT8 && type <= CUDNN_DATA_INT8x32) || type == CUDNN_DATA_INT64 ||
           type == CUDNN_DATA_BOOLEAN;
}

// Sorts the axes by stride, and leaves out those that do not move through memory.
static int sort_axes(const Layout *layout, Axis *axes) {
    int count = 0;
    for (int i = 0; i < layout->dimensions; i++) {
        Axis axis = {layout->sizes[i], layout->strides[i]};
        if (axis.size == 1 || (axis.stride == 0 && axis.size > 0)) {
            continue;
        }
        int place = count++;
        for (; place > 0 && axes[place - 1].stride > axis.stride; place--) {
            axes[place] = axes[place - 1];
        }
        axes[place] = axis;
    }
    return count;
}

// Axes with no gap between them are joined, so a packed tensor is one vector in any order. Returns
// false if the layout has gaps at more levels than a Tensor has.
static bool fold(const Layout *layout, Tensor *tensor) {
    Axis axes[CUDNN_DIM_MAX], levels[LEVELS] = {{1, 1}, {1, 0}, {1, 0}};
    int count = sort_axes(layout, axes), level = 0;
    for (int i = 0; i < count; i++) {
        if (axes[i].size < 0 || axes[i].stride < 0) {
            return false;
        }
        if (axes[i].stride == levels[level].size * levels[level].stride) {
            levels[level].size *= axes[i].size;
        } else if (++level < LEVELS) {
            levels[level] = axes[i];
        } else {
            return false;
        }
    }
    tensor->rows = levels[0].size;
    tensor->columns = levels[1].size;
    tensor->leading = level > 0 ? levels[1].stride : levels[0].size;
    tensor->batches = levels[2].size;
    tensor->batch_stride = levels[2].stride;
    return layout->dimensions > 0;
}

void dnn_add_input(Op *op, const char *name, const void *data, const Layout *layout) {
    Tensor tensor = {.name = name, .address = (uintptr_t)data};
    if (!data || dnn_type_is_integer(layout->type)) {
        return;
    }
    if (fold(layout, &tensor)) {
        op_add_typed_input(op, data_type_of(layout->type), tensor);
    } else {
        op->has_unseen_inputs = true;
    }
}

void dnn_add_output(Op *op, const char *name, const void *data, const Layout *layout) {
    Tensor tensor = {.name = name, .address = (uintptr_t)data};
    if (!data || dnn_type_is_integer(layout->type)) {
        return;
    }
    if (fold(layout, &tensor)) {
        op_add_typed_output(op, data_type_of(layout->type), tensor);
    } else {
        op_mark_unchecked(op, "its output has a layout that firstnan does not know");
    }
}
