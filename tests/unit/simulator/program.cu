// An ordinary program, built against NVIDIA's runtime, that prints what it sees of the device.
#include <cstdio>
#include <cstdlib>

#define CHECK(call) check(call, __LINE__)

static void check(cudaError_t error, int line) {
    if (error != cudaSuccess) {
        printf("line %d: %s\n", line, cudaGetErrorName(error));
        exit(1);
    }
}

__constant__ float factors[2];
__device__ int launches = 100;
__managed__ int shared_total = 5;

template <typename T>
__global__ void scale(T *values, int which) {
    values[threadIdx.x] *= factors[which];
    if (threadIdx.x == 0) {
        launches++;
        shared_total++;
    }
}

static float first_of(const float *values) {
    float first = 0;
    CHECK(cudaMemcpy(&first, values, sizeof first, cudaMemcpyDefault));
    return first;
}

static void describe_device() {
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    printf("%s sm_%d%d x%d\n", device.name, device.major, device.minor, device.multiProcessorCount);
    cudaFuncAttributes kernel;
    int blocks = 0;
    CHECK(cudaFuncGetAttributes(&kernel, scale<float>));
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scale<float>, 256, 0));
    printf("threads %d blocks %d\n", kernel.maxThreadsPerBlock, blocks);
}

static void launch_in_every_way(float *values) {
    int which = 0;
    void *arguments[] = {&values, &which};
    cudaLaunchConfig_t config = {dim3(1), dim3(4), 0, nullptr, nullptr, 0};
    scale<<<1, 4>>>(values, 1);
    CHECK(cudaLaunchKernel((const void *)scale<float>, 1, 4, arguments, 0, nullptr));
    CHECK(cudaLaunchCooperativeKernel((const void *)scale<float>, 1, 4, arguments, 0, nullptr));
    CHECK(cudaLaunchKernelEx(&config, scale<float>, values, 0));
    printf("launched %g\n", first_of(values));
}

static void replay_a_graph(float *values) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale<<<1, 4, 0, stream>>>(values, 0);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    printf("replayed %g\n", first_of(values));
}

static void copy_shapes() {
    cudaPitchedPtr volume;
    cudaExtent extent = make_cudaExtent(2, 2, 2);
    CHECK(cudaMalloc3D(&volume, extent));
    CHECK(cudaMemset3D(volume, '.', extent));
    CHECK(cudaMemcpy2D(volume.ptr, volume.pitch, "a-b-c", 2, 1, 3, cudaMemcpyHostToDevice));
    char text[9] = "";
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = volume;
    copy.dstPtr = make_cudaPitchedPtr(text, 2, 2, 2);
    copy.extent = extent;
    copy.kind = cudaMemcpyDeviceToHost;
    CHECK(cudaMemcpy3D(&copy));
    printf("copied %s\n", text);
}

static void show_pointer_types(const float *values) {
    int local = 0;
    void *pinned = nullptr;
    CHECK(cudaMallocHost(&pinned, 1));
    const void *pointers[] = {&local, pinned, values, &shared_total};
    printf("types");
    for (const void *pointer : pointers) {
        cudaPointerAttributes attributes;
        CHECK(cudaPointerGetAttributes(&attributes, pointer));
        printf(" %d", attributes.type);
    }
    printf("\n");
}

static void fail_and_recover(float *values) {
    scale<<<1, 2048>>>(values, 0);
    printf("%s", cudaGetErrorName(cudaGetLastError()));
    printf(" then %s\n", cudaGetErrorName(cudaGetLastError()));
    scale<<<1, 5>>>(values, 0);
    printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
    printf(" then %s\n", cudaGetErrorName(cudaMalloc(&values, 4)));
    CHECK(cudaDeviceReset());
    int count = 0;
    CHECK(cudaMemcpyFromSymbol(&count, launches, sizeof count));
    printf("after a reset %d\n", count);
}

static void call_after_shutdown() {
    printf("at exit %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

int main() {
    atexit(call_after_shutdown);
    describe_device();
    const float host[] = {2, 3, 4, 5};
    float *values = nullptr;
    CHECK(cudaMalloc(&values, sizeof host));
    CHECK(cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyToSymbol(factors, host, sizeof factors));
    shared_total *= 2;
    launch_in_every_way(values);
    replay_a_graph(values);
    int count = 0;
    CHECK(cudaMemcpyFromSymbol(&count, launches, sizeof count));
    printf("variables %d %d\n", count, shared_total);
    copy_shapes();
    show_pointer_types(values);
    printf("stream 0 %s\n",
           cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed) == cudaSuccess
               ? "is per-thread"
               : "is legacy");
    cudaGraph_t graph;
    cudaStreamEndCapture(nullptr, &graph);
    cudaGetLastError();
    fail_and_recover(values);
}
