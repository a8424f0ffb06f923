// Adds a cuDNN tensor, with its many dimensions and their strides, to an op.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_LAYOUT_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_LAYOUT_H

#include <cudnn.h>

#include "inject/program/op.h"

typedef struct {
    cudnnDataType_t type;
    int dimensions; // 0 when the layout is not known
    int64_t sizes[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
} Layout;

// Both leave out integers and a NULL `data`. An output that no Tensor can describe makes the op
// unchecked.
void dnn_add_input(Op *op, const char *name, const void *data, const Layout *layout);
void dnn_add_output(Op *op, const char *name, const void *data, const Layout *layout);

bool dnn_type_is_integer(cudnnDataType_t type);

#endif
