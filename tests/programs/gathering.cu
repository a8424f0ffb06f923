// A kernel with a barrier and shared memory, whose threads each store more than all before them.
#include "tests/programs/streams.cuh"

constexpr int BLOCKS = 4, THREADS = 256, LAUNCHES = 3;
constexpr int LEAST_BYTES = THREADS * sizeof(float);

// It uses the very end of its shared memory too.
__global__ void ramp(float *out, int floats) {
    extern __shared__ float shared[];
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    shared[floats - 1 - threadIdx.x] = static_cast<float>(i);
    __syncthreads();
    out[i] = shared[floats - 1 - (threadIdx.x ^ 1)];
}

static float *out;

static void launch(int bytes, cudaStream_t stream = nullptr) {
    ramp<<<BLOCKS, THREADS, bytes, stream>>>(out, bytes / static_cast<int>(sizeof(float)));
}

static void launch_with_limit(int bytes) {
    CHECK(cudaFuncSetAttribute(ramp, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    for (int i = 0; i < LAUNCHES; i++) {
        launch(bytes);
        CHECK(cudaGetLastError());
    }
}

static int device_attribute(cudaDeviceAttr attribute) {
    int value;
    CHECK(cudaDeviceGetAttribute(&value, attribute, 0));
    return value;
}

static void plain() {
    launch_with_limit(LEAST_BYTES);
}

static void extended() {
    static const cudaLaunchConfig_t config = {BLOCKS, THREADS, LEAST_BYTES, nullptr, nullptr, 0};
    for (int i = 0; i < LAUNCHES; i++) {
        CHECK(cudaLaunchKernelEx(&config, ramp, out, THREADS));
    }
}

static void replayed() {
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch(LEAST_BYTES, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < LAUNCHES; i++) {
        CHECK(cudaGraphLaunch(executable, stream));
    }
}

static void all_there_is() {
    launch_with_limit(device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
}

// Two blocks fill a multiprocessor to the last byte.
static void half_of_it() {
    launch_with_limit(device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 2 -
                      device_attribute(cudaDevAttrReservedSharedMemoryPerBlock));
}

static void beyond_its_limit() {
    launch_with_limit(LEAST_BYTES);
    for (int bytes : {LEAST_BYTES + 4, LEAST_BYTES + 400, 2 * LEAST_BYTES, -4}) {
        launch(bytes);
        printf("%s\n", cudaGetErrorName(cudaGetLastError()));
    }
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(plain),      SCENARIO(extended),
                                         SCENARIO(replayed),   SCENARIO(all_there_is),
                                         SCENARIO(half_of_it), SCENARIO(beyond_its_limit)};
    out = device_array<float>(static_cast<size_t>(BLOCKS) * THREADS);
    int status = RUN_SCENARIO(scenarios, argc, argv);
    show(out);
    show(out + static_cast<ptrdiff_t>(BLOCKS) * THREADS - 2);
    return status;
}
