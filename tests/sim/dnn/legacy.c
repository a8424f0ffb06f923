// Handles, and of the legacy API a convolution and a batch normalisation of floats.
#include "tests/sim/dnn/kernels.h"

#include <stdlib.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are long

struct cudnnFilterStruct {
    View view;
};

struct cudnnConvolutionStruct {
    bool is_set;
};

EXPORT const char *cudnnGetErrorString(cudnnStatus_t status) {
    return status == CUDNN_STATUS_SUCCESS         ? "CUDNN_STATUS_SUCCESS"
           : status == CUDNN_STATUS_BAD_PARAM     ? "CUDNN_STATUS_BAD_PARAM"
           : status == CUDNN_STATUS_NOT_SUPPORTED ? "CUDNN_STATUS_NOT_SUPPORTED"
                                                  : "CUDNN_STATUS_EXECUTION_FAILED";
}

EXPORT cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    if (link_enter_context() != CUDA_SUCCESS) {
        return CUDNN_STATUS_NOT_INITIALIZED;
    }
    *handle = sim_alloc(sizeof **handle);
    return CUDNN_STATUS_SUCCESS;
}

EXPORT cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    free(handle);
    return CUDNN_STATUS_SUCCESS;
}

EXPORT cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    TRY(dnn_require(handle));
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

EXPORT cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *stream) {
    TRY(dnn_require(handle));
    *stream = handle->stream;
    return CUDNN_STATUS_SUCCESS;
}

#define DEFINE_DESCRIPTOR(Kind)                                                                    \
    EXPORT cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Descriptor_t *descriptor) {    \
        *descriptor = sim_alloc(sizeof **descriptor);                                              \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }                                                                                              \
    EXPORT cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Descriptor_t descriptor) {    \
        free(descriptor);                                                                          \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }

DEFINE_DESCRIPTOR(Tensor)
DEFINE_DESCRIPTOR(Filter)
DEFINE_DESCRIPTOR(Convolution)

EXPORT cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor,
                                                cudnnDataType_t type, int count, const int sizes[],
                                                const int strides[]) {
    if (type != CUDNN_DATA_FLOAT || count != DIMENSIONS) {
        return dnn_unsupported("tensor of this type or rank");
    }
    for (int i = 0; i < DIMENSIONS; i++) {
        TRY(dnn_require(sizes[i] > 0 && strides[i] > 0));
        tensor->sizes[i] = sizes[i];
        tensor->strides[i] = strides[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

EXPORT cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, int room,
                                                cudnnDataType_t *type, int *count, int sizes[],
                                                int strides[]) {
    TRY(dnn_require(tensor));
    *type = CUDNN_DATA_FLOAT;
    *count = DIMENSIONS;
    for (int i = 0; i < DIMENSIONS && i < room; i++) {
        sizes[i] = (int)tensor->sizes[i];
        strides[i] = (int)tensor->strides[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

EXPORT cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter,
                                                cudnnDataType_t type, cudnnTensorFormat_t format,
                                                int k, int c, int h, int w) {
    return format != CUDNN_TENSOR_NCHW
               ? dnn_unsupported("filter of this format")
               : cudnnSetTensorNdDescriptor(&filter->view, type, DIMENSIONS, (int[]){k, c, h, w},
                                            (int[]){c * h * w, h * w, w, 1});
}

EXPORT cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filter, int room,
                                                cudnnDataType_t *type, cudnnTensorFormat_t *format,
                                                int *count, int sizes[]) {
    int strides[DIMENSIONS];
    *format = CUDNN_TENSOR_NCHW;
    return cudnnGetTensorNdDescriptor(&filter->view, room, type, count, sizes, strides);
}

EXPORT cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution,
                                                     int pad_h, int pad_w, int u, int v,
                                                     int dilation_h, int dilation_w,
                                                     cudnnConvolutionMode_t mode,
                                                     cudnnDataType_t type) {
    convolution->is_set = !pad_h && !pad_w && u * v * dilation_h * dilation_w == 1 &&
                          mode == CUDNN_CROSS_CORRELATION && type == CUDNN_DATA_FLOAT;
    return convolution->is_set ? CUDNN_STATUS_SUCCESS : dnn_unsupported("convolution of this kind");
}

EXPORT cudnnStatus_t cudnnConvolutionForward(
    cudnnHandle_t handle, const void *alpha, cudnnTensorDescriptor_t x_layout, const void *x,
    cudnnFilterDescriptor_t filter, const void *w, cudnnConvolutionDescriptor_t convolution,
    cudnnConvolutionFwdAlgo_t algorithm UNUSED, void *workspace UNUSED, size_t bytes UNUSED,
    const void *beta, cudnnTensorDescriptor_t y_layout, void *y) {
    TRY(dnn_require(alpha && beta && x && w && y && convolution->is_set));
    return launch_convolution(handle, (Convolution){view_at(x_layout, x), view_at(&filter->view, w),
                                                    view_at(y_layout, y), *(const float *)alpha,
                                                    *(const float *)beta});
}

EXPORT cudnnStatus_t cudnnBatchNormalizationForwardTraining(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta,
    cudnnTensorDescriptor_t x_layout, const void *x, cudnnTensorDescriptor_t y_layout, void *y,
    cudnnTensorDescriptor_t channels, const void *scale, const void *bias, double momentum,
    void *running_mean, void *running_variance, double epsilon, void *saved_mean,
    void *saved_inverse) {
    TRY(dnn_require(alpha && beta && x && y && scale && bias));
    if (mode != CUDNN_BATCHNORM_SPATIAL) {
        return dnn_unsupported("batch normalisation in this mode");
    }
    return launch_batch_norm(
        handle, (BatchNorm){view_at(x_layout, x), view_at(y_layout, y), view_at(channels, scale),
                            view_at(channels, bias), view_at(channels, running_mean),
                            view_at(channels, running_variance), view_at(channels, saved_mean),
                            view_at(channels, saved_inverse), *(const float *)alpha,
                            *(const float *)beta, momentum, epsilon});
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
