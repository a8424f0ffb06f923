// The network's layers and passes, in mixed precision: activations and their gradients are halves,
// while master weights, their gradients and Adam's state are floats.
#include "tool/example/network.h"

#include <cublas_v2.h>
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "tool/example/kernels.cuh"

constexpr int THREADS = 128;

struct Parameter {
    int count;
    float *master, *gradient, *momentum, *variance;
    __half *rounded;
};

struct Layer {
    int inputs, outputs;
    Parameter weights; // a row for each output
    Parameter bias;
    const __half *input; // the batch, or the output of the layer before
    __half *output, *output_gradient;
};

struct Network {
    int batch;
    bool subtract_max;
    cudaStream_t stream;   // the default one, unless steps are replayed
    cudaGraphExec_t graph; // of one step, once it has been captured
    cublasHandle_t cublas;
    float *features, *losses, *loss;
    __half *input;
    int *labels, *step;
    int depth;
    Layer *layers;
};

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        errx(EXIT_FAILURE, "CUDA: %s", cudaGetErrorString(status));
    }
}

static void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        errx(EXIT_FAILURE, "cuBLAS failed with status %d", (int)status);
    }
}

template <typename T>
static T *host_array(int count) {
    T *array = (T *)calloc(count, sizeof(T));
    if (!array) {
        errx(EXIT_FAILURE, "out of memory");
    }
    return array;
}

template <typename T>
static T *device_array(int count) {
    T *array;
    check(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

static void upload(void *device, const void *host, size_t bytes) {
    check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
}

static int blocks(int threads) {
    return (threads + THREADS - 1) / THREADS;
}

// Starts uniform between -bound and bound.
static Parameter parameter_create(int count, double bound) {
    float *master = host_array<float>(count);
    __half *rounded = host_array<__half>(count);
    for (int i = 0; i < count; i++) {
        master[i] = (float)(bound * (2 * drand48() - 1));
        rounded[i] = __float2half(master[i]);
    }

    Parameter parameter;
    parameter.count = count;
    parameter.master = device_array<float>(count);
    parameter.gradient = device_array<float>(count);
    parameter.momentum = device_array<float>(count);
    parameter.variance = device_array<float>(count);
    parameter.rounded = device_array<__half>(count);
    upload(parameter.master, master, sizeof *master * count);
    upload(parameter.rounded, rounded, sizeof *rounded * count);
    check(cudaMemset(parameter.momentum, 0, count * sizeof(float)));
    check(cudaMemset(parameter.variance, 0, count * sizeof(float)));
    free(rounded);
    free(master);
    return parameter;
}

static void parameter_destroy(const Parameter *parameter) {
    check(cudaFree(parameter->master));
    check(cudaFree(parameter->gradient));
    check(cudaFree(parameter->momentum));
    check(cudaFree(parameter->variance));
    check(cudaFree(parameter->rounded));
}

static Layer layer_create(const __half *input, int inputs, int outputs, int batch) {
    Layer layer;
    layer.inputs = inputs;
    layer.outputs = outputs;
    layer.weights = parameter_create(outputs * inputs, sqrt(3.0 / inputs));
    layer.bias = parameter_create(outputs, 0);
    layer.input = input;
    layer.output = device_array<__half>(batch * outputs);
    layer.output_gradient = device_array<__half>(batch * outputs);
    return layer;
}

static void layer_destroy(const Layer *layer) {
    parameter_destroy(&layer->weights);
    parameter_destroy(&layer->bias);
    check(cudaFree(layer->output));
    check(cudaFree(layer->output_gradient));
}

Network *network_create(const Options *options) {
    int batch = options->batch;
    Network *network = host_array<Network>(1);
    network->batch = batch;
    network->subtract_max = !options->bug;
    network->features = device_array<float>(batch * FEATURES);
    network->input = device_array<__half>(batch * FEATURES);
    network->labels = device_array<int>(batch);
    network->step = device_array<int>(1);
    network->losses = device_array<float>(batch);
    network->loss = device_array<float>(1);
    check(cublasCreate(&network->cublas));
    if (options->graph) {
        check(cudaStreamCreate(&network->stream));
        check(cublasSetStream(network->cublas, network->stream));
    }

    network->depth = options->layers + 1;
    network->layers = host_array<Layer>(network->depth);
    const __half *input = network->input;
    int inputs = FEATURES;
    for (int i = 0; i < network->depth; i++) {
        int outputs = i < options->layers ? options->hidden : CLASSES;
        network->layers[i] = layer_create(input, inputs, outputs, batch);
        input = network->layers[i].output;
        inputs = outputs;
    }
    return network;
}

void network_destroy(Network *network) {
    for (int i = 0; i < network->depth; i++) {
        layer_destroy(&network->layers[i]);
    }
    check(cublasDestroy(network->cublas));
    if (network->graph) {
        check(cudaGraphExecDestroy(network->graph));
    }
    if (network->stream) {
        check(cudaStreamDestroy(network->stream));
    }
    check(cudaFree(network->step));
    check(cudaFree(network->features));
    check(cudaFree(network->input));
    check(cudaFree(network->labels));
    check(cudaFree(network->losses));
    check(cudaFree(network->loss));
    free(network->layers);
    free(network);
}

// C = op(A) op(B), where C is m by n and sums are taken in floats. Matrices are row-major and
// cuBLAS is column-major, so it is asked for the transposed product.
static void matmul(const Network *network, void *c, cudaDataType c_type, const __half *a,
                   cublasOperation_t op_a, const __half *b, cublasOperation_t op_b, int m, int n,
                   int k) {
    const float one = 1, zero = 0;
    int a_width = op_a == CUBLAS_OP_N ? k : m;
    int b_width = op_b == CUBLAS_OP_N ? n : k;
    check(cublasGemmEx(network->cublas, op_b, op_a, n, m, k, &one, b, CUDA_R_16F, b_width, a,
                       CUDA_R_16F, a_width, &zero, c, c_type, n, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
}

static void layer_forward(const Network *network, const Layer *layer, bool is_hidden) {
    int batch = network->batch, count = batch * layer->outputs;
    matmul(network, layer->output, CUDA_R_16F, layer->input, CUBLAS_OP_N, layer->weights.rounded,
           CUBLAS_OP_T, batch, layer->outputs, layer->inputs);
    add_bias<<<blocks(count), THREADS, 0, network->stream>>>(layer->output, layer->bias.rounded,
                                                             batch, layer->outputs);
    if (is_hidden) {
        relu<<<blocks(count), THREADS, 0, network->stream>>>(layer->output, count);
    }
}

static void network_forward(const Network *network) {
    int batch = network->batch, count = batch * FEATURES;
    to_half<<<blocks(count), THREADS, 0, network->stream>>>(network->input, network->features,
                                                            count);

    const Layer *last = &network->layers[network->depth - 1];
    for (const Layer *layer = network->layers; layer <= last; layer++) {
        layer_forward(network, layer, layer != last);
    }
    softmax_loss<<<blocks(batch), THREADS, 0, network->stream>>>(
        network->losses, last->output_gradient, last->output, network->labels, batch,
        network->subtract_max);
    mean<<<1, WARP, 0, network->stream>>>(network->loss, network->losses, batch);
    check(cudaGetLastError());
}

static void network_backward(const Network *network) {
    int batch = network->batch;
    for (int i = network->depth - 1; i >= 0; i--) {
        const Layer *layer = &network->layers[i];
        matmul(network, layer->weights.gradient, CUDA_R_32F, layer->output_gradient, CUBLAS_OP_T,
               layer->input, CUBLAS_OP_N, layer->outputs, layer->inputs, batch);
        sum_rows<<<blocks(layer->outputs), THREADS, 0, network->stream>>>(
            layer->bias.gradient, layer->output_gradient, batch, layer->outputs);
        if (i > 0) {
            __half *input_gradient = network->layers[i - 1].output_gradient;
            int count = batch * layer->inputs;
            matmul(network, input_gradient, CUDA_R_16F, layer->output_gradient, CUBLAS_OP_N,
                   layer->weights.rounded, CUBLAS_OP_N, batch, layer->inputs, layer->outputs);
            relu_backward<<<blocks(count), THREADS, 0, network->stream>>>(input_gradient,
                                                                          layer->input, count);
        }
    }
    check(cudaGetLastError());
}

static void parameter_update(const Network *network, const Parameter *p) {
    adam<<<blocks(p->count), THREADS, 0, network->stream>>>(
        p->master, p->rounded, p->momentum, p->variance, p->gradient, p->count, network->step);
}

static void network_update(const Network *network) {
    for (int i = 0; i < network->depth; i++) {
        parameter_update(network, &network->layers[i].weights);
        parameter_update(network, &network->layers[i].bias);
    }
    check(cudaGetLastError());
}

static void queue_step(const Network *network) {
    network_forward(network);
    network_backward(network);
    network_update(network);
}

static void replay_step(Network *network) {
    if (!network->graph) {
        cudaGraph_t captured;
        check(cudaStreamBeginCapture(network->stream, cudaStreamCaptureModeGlobal));
        queue_step(network);
        check(cudaStreamEndCapture(network->stream, &captured));
        check(cudaGraphInstantiate(&network->graph, captured));
        check(cudaGraphDestroy(captured));
    }
    check(cudaGraphLaunch(network->graph, network->stream));
}

// The copies are on the default stream, which takes turns with the graph's.
float network_step(Network *network, const float *features, const int *labels, int step) {
    upload(network->features, features, sizeof *features * FEATURES * network->batch);
    upload(network->labels, labels, sizeof *labels * network->batch);
    upload(network->step, &step, sizeof step);
    if (network->stream) {
        replay_step(network);
    } else {
        queue_step(network);
    }
    float loss;
    check(cudaMemcpy(&loss, network->loss, sizeof loss, cudaMemcpyDeviceToHost));
    return loss;
}
