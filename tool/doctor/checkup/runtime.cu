// The tasks that use the runtime API, as a program that nvcc builds does.
#include "tool/doctor/checkup/tasks.h"

#define RUNTIME(name, ...) check_runtime(#name, name(__VA_ARGS__))

__global__ void checkup_divide(float *out, const float *in) {
    out[threadIdx.x] = in[threadIdx.x] / in[threadIdx.x];
}

static void check_runtime(const char *call, cudaError_t status) {
    if (status != cudaSuccess) {
        give_up(CHECKUP_FAILED, "%s failed with %s", call, cudaGetErrorName(status));
    }
}

static float *allocate_zeros(size_t count) {
    float *array;
    RUNTIME(cudaMalloc, &array, count * sizeof(float));
    RUNTIME(cudaMemset, array, 0, count * sizeof(float));
    return array;
}

static void launch(float *out, const float *in, cudaStream_t stream) {
    checkup_divide<<<1, ELEMENTS, 0, stream>>>(out, in);
    check_runtime("the launch", cudaGetLastError());
}

// The kernel is first named inside the capture, so that is where firstnan has to load its twin.
static cudaGraphExec_t capture(float *out, const float *in, cudaStream_t stream) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    RUNTIME(cudaStreamBeginCapture, stream, cudaStreamCaptureModeGlobal);
    RUNTIME(cudaFuncSetAttribute, checkup_divide, cudaFuncAttributeMaxDynamicSharedMemorySize,
            1024);
    launch(out, in, stream);
    RUNTIME(cudaStreamEndCapture, stream, &graph);
    RUNTIME(cudaGraphInstantiateWithFlags, &executable, graph, 0);
    return executable;
}

void plant_through_runtime(bool is_captured) {
    float *in = allocate_zeros(INPUTS), *out = allocate_zeros(ELEMENTS);
    cudaStream_t stream;
    RUNTIME(cudaStreamCreate, &stream);
    cudaGraphExec_t graph = is_captured ? capture(out, in, stream) : nullptr;
    // The counter is volatile, since an unrolled loop would be three operators.
    for (volatile int call = 1; call <= CALLS; call = call + 1) {
        float values[INPUTS];
        make_inputs(values, call, 0);
        RUNTIME(cudaMemcpy, in, values, sizeof values, cudaMemcpyHostToDevice);
        if (graph) {
            RUNTIME(cudaGraphLaunch, graph, stream);
        } else {
            launch(out, in, stream);
        }
        RUNTIME(cudaMemcpy, values, out, ELEMENTS * sizeof(float), cudaMemcpyDeviceToHost);
        check_results(values, call);
    }
}
