// The native kernels of the cuDNN stand-in, and what its two APIs share.
#ifndef FIRSTNAN_SIM_DNN_KERNELS_H
#define FIRSTNAN_SIM_DNN_KERNELS_H

#include "tests/sim/common/launcher.h"
#include "tests/sim/common/support.h"

#include <cudnn.h>

enum {
    DIMENSIONS = 4 // N, C, H and W
};

typedef struct cudnnContext {
    cudaStream_t stream;
} Handle;

// Floats. The address is 0 in a descriptor.
typedef struct cudnnTensorStruct {
    uint64_t address;
    int64_t sizes[DIMENSIONS], strides[DIMENSIONS];
} View;

// A cross-correlation with no padding, and strides of 1.
typedef struct {
    View x, w, y;
    float alpha, beta;
} Convolution;

// Spatial, in training. The other tensors have an element for each channel.
typedef struct {
    View x, y, scale, bias, running_mean, running_variance, saved_mean, saved_inverse;
    float alpha, beta;
    double momentum, epsilon;
} BatchNorm;

cudnnStatus_t launch_convolution(const Handle *handle, Convolution convolution);
cudnnStatus_t launch_batch_norm(const Handle *handle, BatchNorm norm);

// Says that a feature of NVIDIA's library is missing here.
cudnnStatus_t dnn_unsupported(const char *feature);

static inline cudnnStatus_t dnn_require(bool valid) {
    return valid ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

static inline View view_at(const View *descriptor, const void *data) {
    View view = *descriptor;
    view.address = (uintptr_t)data;
    return view;
}

#endif
