// Programs with many threads, streams, contexts and devices, and with every kind of memory. Most
// make one NaN, in `divide`.
#include <atomic>
#include <cuda.h>
#include <thread>
#include <vector>

#include "tests/programs/streams.cuh"

__global__ void put(float *out, float value) {
    *out = value;
}

__global__ void divide(float *out, const float *by) {
    *out = *by / *by;
}

__global__ void add_to(float *sum, const float *term) {
    *sum += *term;
}

// It divides by zero whenever the reader overtakes the writer, and prints how often that was.
static void write_and_read(bool is_ordered) {
    cudaStream_t writer = new_stream(), reader = new_stream();
    float *value = number(0), *out = number(0);
    int overtaken = 0;
    for (int round = 0; round < 24; round++) {
        CHECK(cudaMemset(value, 0, sizeof(float)));
        CHECK(cudaMemset(out, 0, sizeof(float)));
        CHECK(cudaDeviceSynchronize());
        put<<<1, 1, 0, writer>>>(value, 1);
        if (is_ordered) {
            order_after(reader, writer);
        }
        divide<<<1, 1, 0, reader>>>(out, value);
        overtaken += std::isnan(fetch(out));
    }
    printf("%d\n", overtaken);
}

static void race() {
    write_and_read(false);
}

static void ordered_by_an_event() {
    write_and_read(true);
}

enum StreamKind {
    LEGACY_STREAM,
    PER_THREAD_STREAM,
    OWN_STREAM,
    OWN_GRAPH,
    STREAM_KINDS
};

struct Worker {
    float *value = number(1), *out = number(0), *sum = number(0);

    __attribute__((noinline)) void queue(cudaStream_t stream, float next) const {
        put<<<1, 1, 0, stream>>>(value, next);
        divide<<<1, 1, 0, stream>>>(out, value);
        add_to<<<1, 1, 0, stream>>>(sum, out);
    }

    // Each round captures and instantiates anew, while other threads launch, allocate and wait.
    void replay(cudaStream_t stream, float next) const {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        queue(stream, next);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaGraphExecDestroy(executable));
        CHECK(cudaGraphDestroy(graph));
    }
};

// The threads start at once, on as many devices as there are. Thread BAD_THREAD, counted from 1,
// divides by zero in its last round.
static void sixteen_threads() {
    constexpr int THREADS = 16, ROUNDS = 20;
    int devices;
    CHECK(cudaGetDeviceCount(&devices));
    std::atomic<int> started{0};
    std::vector<std::thread> threads;
    std::vector<float> sums(THREADS);
    auto work = [&](int index) {
        CHECK(cudaSetDevice(index / STREAM_KINDS % devices));
        int kind = index % STREAM_KINDS;
        Worker worker;
        cudaStream_t stream = kind >= OWN_STREAM      ? new_stream()
                              : kind == LEGACY_STREAM ? cudaStreamLegacy
                                                      : cudaStreamPerThread;
        for (started++; started < THREADS;) {
            std::this_thread::yield();
        }
        for (int round = 1; round <= ROUNDS; round++) {
            float next = index + 1 == setting("BAD_THREAD") && round == ROUNDS ? 0 : 2, *scratch;
            kind == OWN_GRAPH ? worker.replay(stream, next) : worker.queue(stream, next);
            CHECK(cudaMallocAsync(&scratch, sizeof(float), stream));
            CHECK(cudaMemcpyAsync(scratch, worker.sum, sizeof(float), cudaMemcpyDefault, stream));
            if (round % 5 == 0) {
                CHECK(cudaMemcpyAsync(&sums[index], scratch, sizeof(float), cudaMemcpyDefault,
                                      stream));
                CHECK(cudaStreamSynchronize(stream));
            }
            CHECK(cudaFreeAsync(scratch, stream));
        }
    };
    threads.reserve(THREADS);
    while (threads.size() < THREADS) {
        threads.emplace_back(work, threads.size());
    }
    int finite = 0;
    for (size_t i = 0; i < THREADS; i++) {
        threads[i].join();
        finite += sums[i] == ROUNDS;
    }
    printf("%d\n", finite);
}

// The second device reads the first one's NaN as its peer, and then stores into its memory too.
static void peers() {
    float *zero = number(0), *out = number(0), *remote_sum = number(0);
    divide<<<1, 1>>>(out, zero);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaSetDevice(1));
    CHECK(cudaDeviceEnablePeerAccess(0, 0));
    float *sum = number(0);
    add_to<<<1, 1>>>(sum, out);
    add_to<<<1, 1>>>(remote_sum, sum);
    show(remote_sum);
}

// The first device's results are still unread when the second is reset, and then it is reset too.
static void reset_one_of_two() {
    float *zero = number(0), *out = number(0);
    divide<<<1, 1>>>(out, zero);
    CHECK(cudaSetDevice(1));
    for (int life = 0; life < 2; life++) {
        put<<<1, 1>>>(number(0), 1);
        CHECK(cudaDeviceReset());
    }
    CHECK(cudaSetDevice(0));
    CHECK(cudaDeviceReset());
}

// Each is destroyed with its work unwaited for.
static void own_contexts() {
    CUresult (*create)(CUcontext *, unsigned, CUdevice);
    CHECK(cuInit(0));
    CHECK(cuGetProcAddress("cuCtxCreate", reinterpret_cast<void **>(&create), 3020, 0, nullptr));
    for (int life = 1; life <= 3; life++) {
        CUcontext context;
        CHECK(create(&context, 0, 0));
        Worker worker;
        worker.replay(new_stream(), life == 3 ? 0 : 1);
        CHECK(cuCtxDestroy(context));
    }
}

// The NaN is stored in the memory, and read from there before that is given back.
static void divide_into(float *memory, cudaStream_t stream = nullptr) {
    float *zero = number(0), *sum = number(0);
    divide<<<1, 1, 0, stream>>>(memory, zero);
    add_to<<<1, 1, 0, stream>>>(sum, memory);
}

static void pooled() {
    cudaStream_t stream = new_stream(), freer = new_stream();
    float *memory;
    CHECK(cudaMallocAsync(&memory, 64, stream));
    CHECK(cudaMemsetAsync(memory, 0, 64, stream));
    divide_into(memory, stream);
    order_after(freer, stream);
    CHECK(cudaFreeAsync(memory, freer));
    CHECK(cudaStreamSynchronize(freer));
}

static void managed() {
    float *memory;
    CHECK(cudaMallocManaged(&memory, sizeof(float)));
    *memory = 0;
    divide_into(memory);
    CHECK(cudaFree(memory));
}

static void pinned() {
    float *memory;
    CHECK(cudaMallocHost(&memory, sizeof(float)));
    *memory = 0;
    divide_into(memory);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaFreeHost(memory));
}

static void registered() {
    alignas(4096) static float host[1024];
    float *memory;
    CHECK(cudaHostRegister(host, sizeof host, cudaHostRegisterMapped));
    CHECK(cudaHostGetDevicePointer(&memory, host, 0));
    divide_into(memory);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaHostUnregister(host));
}

// Two mappings adjoin. The second, which no kernel uses, goes while work on the first is queued,
// and before a graph's second replay.
static void mapped() {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    float *zero = number(0);
    size_t size;
    CUdeviceptr start;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemAddressReserve(&start, 2 * size, 0, 0, 0));
    for (CUdeviceptr address : {start, start + size}) {
        CUmemGenericAllocationHandle handle;
        CHECK(cuMemCreate(&handle, size, &properties, 0));
        CHECK(cuMemMap(address, size, 0, handle, 0));
    }
    CHECK(cuMemSetAccess(start, 2 * size, &access, 1));
    CHECK(cuMemsetD8(start, 0, 2 * size));
    CHECK(cudaDeviceSynchronize());

    float *last = reinterpret_cast<float *>(start + size) - 1;
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    put<<<1, 1, 0, stream>>>(last, 1);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cuMemUnmap(start + size, size));
    CHECK(cudaGraphLaunch(executable, stream));
    divide<<<1, 1, 0, stream>>>(last, zero);
    CHECK(cudaDeviceSynchronize());
}

static void launched_with(cudaLaunchAttribute attribute) {
    float *zero = number(0), *out = number(0), *sum = number(0);
    cudaLaunchConfig_t config = {1, 1, 0, new_stream(), &attribute, 1};
    CHECK(cudaLaunchKernelEx(&config, divide, out, zero));
    add_to<<<1, 1, 0, config.stream>>>(sum, out);
    CHECK(cudaDeviceSynchronize());
}

static void cooperative() {
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    launched_with(attribute);
}

static void clustered() {
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {1, 1, 1};
    launched_with(attribute);
}

static void overlapping() {
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    launched_with(attribute);
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(race),
                                         SCENARIO(ordered_by_an_event),
                                         SCENARIO(sixteen_threads),
                                         SCENARIO(peers),
                                         SCENARIO(reset_one_of_two),
                                         SCENARIO(own_contexts),
                                         SCENARIO(pooled),
                                         SCENARIO(managed),
                                         SCENARIO(pinned),
                                         SCENARIO(registered),
                                         SCENARIO(mapped),
                                         SCENARIO(cooperative),
                                         SCENARIO(clustered),
                                         SCENARIO(overlapping)};
    return RUN_SCENARIO(scenarios, argc, argv);
}
