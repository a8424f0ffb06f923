// Loads cuDNN with RTLD_LOCAL and looks each function up, as its Python frontend does. The second
// argument is the value of every element of x, and x times w overflows if that is 1e30.
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <dlfcn.h>
#include <math.h>

#include "tests/programs/support.h"

#define CUDNN(function, ...) CHECK(((__typeof__(function) *)dlsym(scope, #function))(__VA_ARGS__))
#define SET(descriptor, name, type, Type, ...)                                                     \
    CUDNN(cudnnBackendSetAttribute, descriptor, CUDNN_ATTR_##name, CUDNN_TYPE_##type,              \
          sizeof(Type[]){__VA_ARGS__} / sizeof(Type), (Type[]){__VA_ARGS__})
#define NEST(descriptor, name, part) SET(descriptor, name, BACKEND_DESCRIPTOR, void *, part)

enum {
    STATUS_NO_LIBRARY = 77,
    ELEMENTS = 64,
    WORKSPACE_BYTES = 1 << 20,
    ENGINES = 8
};

static const float zero = 0, one = 1;
static void *scope;
static float x_value;
static cudnnHandle_t handle;
static cudaStream_t stream;

static float *filled(float value) {
    float values[ELEMENTS];
    for (int i = 0; i < ELEMENTS; i++) {
        values[i] = value;
    }
    void *memory;
    CHECK(cudaMalloc(&memory, sizeof values));
    CHECK(cudaMemcpy(memory, values, sizeof values, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return memory;
}

static void create_handle(void) {
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDNN(cudnnCreate, &handle);
    CUDNN(cudnnSetStream, handle, stream);
}

static cudnnTensorDescriptor_t tensor(int n, int c, int side, int batch_stride) {
    cudnnTensorDescriptor_t made;
    CUDNN(cudnnCreateTensorDescriptor, &made);
    CUDNN(cudnnSetTensorNdDescriptor, made, CUDNN_DATA_FLOAT, 4, (int[]){n, c, side, side},
          (int[]){batch_stride, side * side, side, 1});
    return made;
}

// y is two of the four channels of a tensor whose others hold NaN.
static void convolve_and_normalise(int y_side) {
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
    create_handle();
    CUDNN(cudnnCreateFilterDescriptor, &filter);
    CUDNN(cudnnSetFilter4dDescriptor, filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 2, 1, 2, 2);
    CUDNN(cudnnCreateConvolutionDescriptor, &convolution);
    CUDNN(cudnnSetConvolution2dDescriptor, convolution, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
          CUDNN_DATA_FLOAT);
    cudnnTensorDescriptor_t slice = tensor(2, 2, y_side, 16);
    float *y = filled(NAN), *saved = filled(NAN), inverse;
    CUDNN(cudnnConvolutionForward, handle, &one, tensor(2, 1, 3, 9), filled(x_value), filter,
          filled(1e10F), convolution, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, NULL, 0, &zero,
          slice, y);
    CUDNN(cudnnBatchNormalizationForwardTraining, handle, CUDNN_BATCHNORM_SPATIAL, &one, &zero,
          slice, y, slice, filled(NAN), tensor(1, 2, 1, 2), filled(1), filled(0), 0.5, filled(0),
          filled(1), 0.25, filled(NAN), saved);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaMemcpy(&inverse, saved, sizeof inverse, cudaMemcpyDeviceToHost));
    printf("%.2f\n", inverse);
}

static void legacy(void) {
    convolve_and_normalise(2);
}

static void wrong_shape(void) {
    convolve_and_normalise(1);
}

static void *create(cudnnBackendDescriptorType_t type) {
    void *made;
    CUDNN(cudnnBackendCreateDescriptor, type, &made);
    return made;
}

static void * final(void *descriptor) {
    CUDNN(cudnnBackendFinalize, descriptor);
    return descriptor;
}

static void *graph_tensor(int64_t id, int64_t n, int64_t c, int64_t side) {
    void *made = create(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    SET(made, TENSOR_DATA_TYPE, DATA_TYPE, cudnnDataType_t, CUDNN_DATA_FLOAT);
    SET(made, TENSOR_DIMENSIONS, INT64, int64_t, n, c, side, side);
    SET(made, TENSOR_STRIDES, INT64, int64_t, c * side * side, side * side, side, 1);
    SET(made, TENSOR_UNIQUE_ID, INT64, int64_t, id);
    SET(made, TENSOR_BYTE_ALIGNMENT, INT64, int64_t, 16);
    return final(made);
}

static void *convolution_operation(void) {
    void *settings = create(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    SET(settings, CONVOLUTION_COMP_TYPE, DATA_TYPE, cudnnDataType_t, CUDNN_DATA_FLOAT);
    SET(settings, CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, int, CUDNN_CROSS_CORRELATION);
    SET(settings, CONVOLUTION_SPATIAL_DIMS, INT64, int64_t, 2);
    SET(settings, CONVOLUTION_PRE_PADDINGS, INT64, int64_t, 0, 0);
    SET(settings, CONVOLUTION_POST_PADDINGS, INT64, int64_t, 0, 0);
    SET(settings, CONVOLUTION_DILATIONS, INT64, int64_t, 1, 1);
    SET(settings, CONVOLUTION_FILTER_STRIDES, INT64, int64_t, 1, 1);
    void *operation = create(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR);
    NEST(operation, OPERATION_CONVOLUTION_FORWARD_X, graph_tensor('x', 2, 1, 3));
    NEST(operation, OPERATION_CONVOLUTION_FORWARD_W, graph_tensor('w', 2, 1, 2));
    NEST(operation, OPERATION_CONVOLUTION_FORWARD_Y, graph_tensor('y', 2, 2, 2));
    NEST(operation, OPERATION_CONVOLUTION_FORWARD_CONV_DESC, final(settings));
    SET(operation, OPERATION_CONVOLUTION_FORWARD_ALPHA, FLOAT, float, 1);
    SET(operation, OPERATION_CONVOLUTION_FORWARD_BETA, FLOAT, float, 0);
    return final(operation);
}

// Not every engine that a heuristic offers makes a plan.
static void *plan_for(void *operation) {
    void *graph = create(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR), *engines[ENGINES];
    SET(graph, OPERATIONGRAPH_HANDLE, HANDLE, void *, handle);
    NEST(graph, OPERATIONGRAPH_OPS, operation);
    void *heuristic = create(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    NEST(heuristic, ENGINEHEUR_OPERATION_GRAPH, final(graph));
    SET(heuristic, ENGINEHEUR_MODE, HEUR_MODE, int, CUDNN_HEUR_MODE_FALLBACK);
    for (int i = 0; i < ENGINES; i++) {
        engines[i] = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    }
    int64_t count;
    CUDNN(cudnnBackendGetAttribute, final(heuristic), CUDNN_ATTR_ENGINEHEUR_RESULTS,
          CUDNN_TYPE_BACKEND_DESCRIPTOR, ENGINES, &count, engines);
    for (int i = 0; i < count && i < ENGINES; i++) {
        void *plan = create(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
        SET(plan, EXECUTION_PLAN_HANDLE, HANDLE, void *, handle);
        NEST(plan, EXECUTION_PLAN_ENGINE_CONFIG, engines[i]);
        if (((__typeof__(cudnnBackendFinalize) *)dlsym(scope, "cudnnBackendFinalize"))(plan) == 0) {
            CUDNN(cudnnBackendDestroyDescriptor, heuristic);
            return plan;
        }
    }
    exit(EXIT_FAILURE);
}

static void backend(void) {
    void *workspace;
    create_handle();
    CHECK(cudaMalloc(&workspace, WORKSPACE_BYTES));
    void *plan = plan_for(convolution_operation());
    void *pack = create(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    SET(pack, VARIANT_PACK_UNIQUE_IDS, INT64, int64_t, 'y', 'x', 'w');
    SET(pack, VARIANT_PACK_DATA_POINTERS, VOID_PTR, void *, filled(NAN), filled(x_value),
        filled(1e10F));
    SET(pack, VARIANT_PACK_WORKSPACE, VOID_PTR, void *, workspace);
    CUDNN(cudnnBackendExecute, handle, plan, final(pack));
}

// It needs no driver. RTLD_DEFAULT finds it as a library that is linked to cuDNN does.
static void descriptors(void) {
    CHECK(dlopen("libcudnn.so.9", RTLD_NOW | RTLD_GLOBAL) == NULL);
    void *const scopes[] = {scope, RTLD_DEFAULT};
    for (size_t i = 0; i < 2; i++) {
        int64_t id = 0, count;
        scope = scopes[0];
        void *made = graph_tensor(7 + (int64_t)i, 2, 2, 2);
        scope = scopes[i];
        CUDNN(cudnnBackendGetAttribute, made, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1,
              &count, &id);
        CUDNN(cudnnBackendDestroyDescriptor, made);
        printf("%d\n", (int)id);
    }
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(legacy), SCENARIO(wrong_shape), SCENARIO(backend),
                                         SCENARIO(descriptors)};
    scope = dlopen("libcudnn.so.9", RTLD_LAZY | RTLD_LOCAL);
    x_value = argc > 2 ? strtof(argv[2], NULL) : 1;
    return scope ? RUN_SCENARIO(scenarios, argc, argv) : STATUS_NO_LIBRARY;
}
