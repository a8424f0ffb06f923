// The hooks of cuDNN's legacy calls, on descriptors that NVIDIA's own library made.
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "inject/hooks/libraries/dnn/layout.h"
#include "tests/unit/libraries/rig.h"

#define HANDLE on_device(8)
#define AT(number) on_device((uintptr_t)(number)*1000)

static const float zero = 0, one = 1;
static cudnnTensorDescriptor_t image, channels;

static cudnnTensorDescriptor_t tensor(cudnnTensorFormat_t format, cudnnDataType_t type, int n,
                                      int side) {
    cudnnTensorDescriptor_t made;
    cr_assert_eq(NVIDIA(cudnnCreateTensorDescriptor)(&made), 0);
    cr_assert_eq(NVIDIA(cudnnSetTensor4dDescriptor)(made, format, type, n, 4, side, side), 0);
    return made;
}

static cudnnFilterDescriptor_t filter(cudnnDataType_t type) {
    cudnnFilterDescriptor_t made;
    cr_assert_eq(NVIDIA(cudnnCreateFilterDescriptor)(&made), 0);
    cr_assert_eq(NVIDIA(cudnnSetFilter4dDescriptor)(made, type, CUDNN_TENSOR_NHWC, 4, 4, 3, 1), 0);
    return made;
}

static void load_cudnn(void) {
    rig_load("libcudnn.so.9");
    image = tensor(CUDNN_TENSOR_NHWC, CUDNN_DATA_HALF, 2, 3);
    channels = tensor(CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1);
}

Test(dnn, convolutions_read_their_output_only_under_a_beta, .init = load_cudnn) {
    cudnnFilterDescriptor_t w = filter(CUDNN_DATA_HALF);
    cudnnConvolutionForward(HANDLE, &one, image, AT(1), w, AT(2), NULL, 6, AT(9), 9, &zero, image,
                            AT(3));
    expect_inputs("x f16 1000 72; w f16 2000 48");
    expect_outputs("y f16 3000 72");
    expect_arguments("alpha=1 algo=6 beta=0");
    cudnnConvolutionBackwardFilter(HANDLE, &one, image, AT(1), image, AT(2), NULL, 0, AT(9), 9,
                                   &one, w, AT(3));
    expect_inputs("x f16 1000 72; dy f16 2000 72; dw f16 3000 48");
    expect_outputs("dw f16 3000 48");
    cudnnConvolutionBiasActivationForward(HANDLE, &one, image, AT(1), w, AT(2), NULL, 0, NULL, 0,
                                          &zero, image, AT(3), channels, AT(4), NULL, image, AT(3));
    expect_inputs("x f16 1000 72; w f16 2000 48; bias f32 4000 4");
    cudnnFindConvolutionForwardAlgorithmEx(HANDLE, image, AT(1), w, AT(2), NULL, image, AT(3), 1,
                                           NULL, NULL, NULL, 0);
    cr_expect_not(op_may_write_floats(&rig.op));
}

Test(dnn, doubles_have_double_factors_and_integers_are_no_output, .init = load_cudnn) {
    cudnnTensorDescriptor_t doubles = tensor(CUDNN_TENSOR_NCHW, CUDNN_DATA_DOUBLE, 1, 1);
    cudnnSoftmaxForward(HANDLE, 1, 0, &(double){3}, doubles, AT(1), &(double){1}, doubles, AT(2));
    expect_inputs("x f64 1000 4; y f64 2000 4");
    expect_arguments("algo=1 mode=0 alpha=3 beta=1");
    cudnnPoolingBackward(HANDLE, NULL, &(double){3}, NULL, NULL, doubles, AT(1), NULL, NULL,
                         &(double){1}, doubles, AT(2));
    expect_arguments("alpha=3 beta=1");
    cudnnTensorDescriptor_t bytes = tensor(CUDNN_TENSOR_NCHW_VECT_C, CUDNN_DATA_INT8x4, 1, 1);
    cudnnTransformTensor(HANDLE, &one, channels, AT(1), &zero, bytes, AT(2));
    cr_expect_not(op_may_write_floats(&rig.op));
}

Test(dnn, average_pooling_needs_neither_x_nor_y, .init = load_cudnn) {
    cudnnPoolingBackward(HANDLE, NULL, &one, NULL, NULL, image, AT(1), NULL, NULL, &zero, image,
                         AT(2));
    expect_inputs("dy f16 1000 72");
    expect_outputs("dx f16 2000 72");
    cr_expect_not(rig.op.has_unseen_inputs);
}

Test(dnn, batch_norm_writes_the_statistics_that_it_is_given, .init = load_cudnn) {
    cudnnBatchNormalizationForwardTrainingEx(
        HANDLE, 1, CUDNN_BATCHNORM_OPS_BN, &one, &zero, image, AT(1), AT(99), AT(99), image, AT(2),
        channels, AT(3), AT(4), 0.125, AT(5), AT(6), 0.5, NULL, NULL, NULL, AT(9), 9, AT(9), 9);
    expect_inputs("x f16 1000 72; scale f32 3000 4; bias f32 4000 4; runningMean f32 5000 4; "
                  "runningVariance f32 6000 4");
    expect_outputs("y f16 2000 72; runningMean f32 5000 4; runningVariance f32 6000 4");
    expect_arguments("mode=1 alpha=1 beta=0 exponentialAverageFactor=0.125 epsilon=0.5");
}

static double given_epsilon;
static int given_groups;

// The call with the most parameters. All but these are in place of the real function's.
static int note_arguments(long a, long b, long c, long d, long e, long f, double epsilon, ...) {
    va_list rest;
    va_start(rest, epsilon);
    for (int word = 6; word < 32; word++) {
        given_groups = va_arg(rest, int);
    }
    va_end(rest);
    given_epsilon = epsilon;
    return !(a && b == 1 && c == CUDNN_NORM_OPS_NORM_ADD_ACTIVATION && !d && e && f);
}

Test(dnn, a_fusion_adds_operands_and_all_33_arguments_arrive, .init = load_cudnn) {
    rig.target = note_arguments;
    cr_assert_eq(cudnnNormalizationBackward(HANDLE, 1, CUDNN_NORM_OPS_NORM_ADD_ACTIVATION, 0, &one,
                                            &zero, &one, &one, image, AT(1), image, AT(2), image,
                                            AT(3), image, AT(4), image, AT(5), channels, AT(6),
                                            AT(7), AT(8), AT(9), 0.25, channels, AT(10), AT(11),
                                            NULL, NULL, 0, NULL, 0, 42),
                 0);
    cr_expect(given_epsilon == 0.25 && given_groups == 42);
    expect_inputs("x f16 1000 72; y f16 2000 72; dy f16 3000 72; scale f32 6000 4; "
                  "bias f32 7000 4; dScale f32 8000 4; dBias f32 9000 4; savedMean f32 10000 4; "
                  "savedInvVariance f32 11000 4");
    expect_outputs("dz f16 4000 72; dx f16 5000 72; dScale f32 8000 4; dBias f32 9000 4");
}

enum {
    RANK = 5,
    SPAN = 8192
};

// A tensor's axes lie in memory in any order, with or without gaps, and some are broadcast.
static Layout random_layout(unsigned *seed, int *gaps) {
    Layout layout = {.type = CUDNN_DATA_FP8_E4M3, .dimensions = RANK};
    int64_t stride = 1;
    for (int placed = 0, axis = rand_r(seed) % RANK, step = 1 + rand_r(seed) % (RANK - 1);
         placed < RANK; placed++, axis = (axis + step) % RANK) {
        bool has_gap = rand_r(seed) % 3 == 0, is_broadcast = rand_r(seed) % 8 == 0;
        *gaps += has_gap;
        stride += has_gap;
        layout.sizes[axis] = 1 + rand_r(seed) % 3;
        layout.strides[axis] = is_broadcast ? 0 : stride;
        stride *= is_broadcast ? 1 : layout.sizes[axis];
    }
    return layout;
}

static void mark_layout(const Layout *layout, int axis, int64_t offset, bool *marks) {
    for (int64_t i = 0; axis < RANK && i < layout->sizes[axis]; i++) {
        mark_layout(layout, axis + 1, offset + i * layout->strides[axis], marks);
    }
    marks[offset] = true;
}

Test(dnn, a_strided_output_is_scanned_exactly_or_called_unchecked) {
    unsigned seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        int gaps = 0;
        Layout layout = random_layout(&seed, &gaps);
        bool wanted[SPAN] = {0}, got[SPAN] = {0};
        mark_layout(&layout, 0, 0, wanted);
        Op op;
        op_init(&op, "op");
        dnn_add_output(&op, "y", AT(1), &layout);
        if (op.unchecked) {
            cr_assert(gaps > 2 && op.output_count == 0, "trial %d", trial);
            continue;
        }
        const Tensor *y = op.outputs;
        for (uint64_t i = 0; i < y->rows * y->columns * y->batches; i++) {
            got[i % y->rows + i / y->rows % y->columns * y->leading +
                i / y->rows / y->columns * y->batch_stride] = true;
        }
        if (memcmp(wanted, got, sizeof got) != 0) {
            cr_assert_fail("trial %d", trial);
        }
    }
}

Test(dnn, a_fusion_of_a_later_version_is_unchecked, .init = load_cudnn) {
    cudnnBatchNormalizationForwardTrainingEx(
        HANDLE, 1, CUDNN_BATCHNORM_OPS_BN_ADD_ACTIVATION + 1, &one, &zero, image, AT(1), NULL, NULL,
        image, AT(2), channels, AT(3), AT(4), 1, NULL, NULL, 1, NULL, NULL, NULL, NULL, 0, NULL, 0);
    expect_unchecked(UNKNOWN_MODE);
}
