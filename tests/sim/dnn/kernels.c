// They touch one element at a time, and never a tensor's gaps.
#include "tests/sim/dnn/kernels.h"

#include <math.h>

typedef struct {
    int64_t n, c, h, w;
} Place;

static int64_t count_of(const View *view) {
    return view->sizes[0] * view->sizes[1] * view->sizes[2] * view->sizes[3];
}

static Place place_of(const View *view, int64_t index) {
    const int64_t *sizes = view->sizes;
    return (Place){index / sizes[3] / sizes[2] / sizes[1], index / sizes[3] / sizes[2] % sizes[1],
                   index / sizes[3] % sizes[2], index % sizes[3]};
}

static uint64_t address_of(const View *view, Place at) {
    const int64_t *strides = view->strides;
    int64_t offset = at.n * strides[0] + at.c * strides[1] + at.h * strides[2] + at.w * strides[3];
    return view->address + offset * sizeof(float);
}

static double load(NativeDevice *device, const View *view, Place at) {
    float value;
    device->read(device, address_of(view, at), &value, sizeof value, sizeof value);
    return value;
}

// With a beta of 0 the old value is not read. An absent tensor is passed over.
static void blend(NativeDevice *device, const View *view, Place at, double value, double beta) {
    if (view->address) {
        float blended = (float)(value + (beta != 0 ? beta * load(device, view, at) : 0));
        blended = device->plant_nan ? NAN : blended;
        device->plant_nan = false;
        device->write(device, address_of(view, at), &blended, sizeof blended, sizeof blended);
    }
}

static void run_convolution(NativeDevice *device, const void *params) {
    const Convolution *conv = params;
    int64_t taps = count_of(&conv->w) / conv->w.sizes[0];
    for (int64_t i = 0; i < count_of(&conv->y); i++) {
        Place at = place_of(&conv->y, i);
        double sum = 0;
        for (int64_t j = 0; j < taps; j++) {
            Place tap = place_of(&conv->w, at.c * taps + j);
            sum += load(device, &conv->w, tap) *
                   load(device, &conv->x, (Place){at.n, tap.c, at.h + tap.h, at.w + tap.w});
        }
        blend(device, &conv->y, at, conv->alpha * sum, conv->beta);
    }
}

static void normalise_channel(NativeDevice *device, const BatchNorm *norm, Place channel) {
    View x = norm->x;
    x.sizes[1] = 1;
    x.address = address_of(&x, channel);
    double count = (double)count_of(&x), mean = 0, variance = 0;
    for (int64_t i = 0; i < count_of(&x); i++) {
        mean += load(device, &x, place_of(&x, i)) / count;
    }
    for (int64_t i = 0; i < count_of(&x); i++) {
        variance += pow(load(device, &x, place_of(&x, i)) - mean, 2) / count;
    }
    double inverse = 1 / sqrt(variance + norm->epsilon), momentum = norm->momentum;
    double scale = load(device, &norm->scale, channel), bias = load(device, &norm->bias, channel);
    for (int64_t i = 0; i < count_of(&x); i++) {
        Place at = place_of(&x, i);
        double value = (load(device, &x, at) - mean) * inverse * scale + bias;
        at.c = channel.c;
        blend(device, &norm->y, at, norm->alpha * value, norm->beta);
    }
    blend(device, &norm->running_mean, channel, momentum * mean, 1 - momentum);
    blend(device, &norm->running_variance, channel, momentum * variance * count / (count - 1),
          1 - momentum);
    blend(device, &norm->saved_mean, channel, mean, 0);
    blend(device, &norm->saved_inverse, channel, inverse, 0);
}

static void run_batch_norm(NativeDevice *device, const void *params) {
    const BatchNorm *norm = params;
    for (int64_t c = 0; c < norm->x.sizes[1]; c++) {
        normalise_channel(device, norm, (Place){.c = c});
    }
}

enum {
    KERNEL_CONVOLUTION,
    KERNEL_BATCH_NORM
};

static const NativeKernel kernels[] = {
    [KERNEL_CONVOLUTION] = {"sim_cudnn_convolution", sizeof(Convolution), run_convolution},
    [KERNEL_BATCH_NORM] = {"sim_cudnn_batch_norm", sizeof(BatchNorm), run_batch_norm},
};

const NativeCode launcher_code = {NATIVE_MAGIC, kernels, COUNT_OF(kernels)};

static cudnnStatus_t launch(const Handle *handle, size_t kernel, void *params) {
    TRY(dnn_require(handle));
    return launcher_run(kernel, params, handle->stream) ? CUDNN_STATUS_EXECUTION_FAILED
                                                        : CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t launch_convolution(const Handle *handle, Convolution convolution) {
    const int64_t *x = convolution.x.sizes, *w = convolution.w.sizes, *y = convolution.y.sizes;
    TRY(dnn_require(x[0] == y[0] && x[1] == w[1] && w[0] == y[1] && y[2] == x[2] - w[2] + 1 &&
                    y[3] == x[3] - w[3] + 1));
    return launch(handle, KERNEL_CONVOLUTION, &convolution);
}

cudnnStatus_t launch_batch_norm(const Handle *handle, BatchNorm norm) {
    TRY(dnn_require(count_of(&norm.x) == count_of(&norm.y) &&
                    count_of(&norm.scale) == norm.x.sizes[1] && norm.epsilon >= 0));
    return launch(handle, KERNEL_BATCH_NORM, &norm);
}

cudnnStatus_t dnn_unsupported(const char *feature) {
    sim_complain("cuDNN's %s is not simulated", feature);
    return CUDNN_STATUS_NOT_SUPPORTED;
}
