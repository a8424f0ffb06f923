// One rank of a job. Its place comes from Open MPI's or torchrun's variables, and rank 0 passes
// NCCL's ID on in a file. FAULTY names the rank that goes wrong, if any.
#include <cuda_fp16.h>
#include <dlfcn.h>
#include <nccl.h>
#include <thread>
#include <unistd.h>

#include "tests/programs/support.h"

enum {
    WIDTH = 8
};

static int rank, ranks;
static bool is_faulty;
static ncclComm_t comm;
static cudaStream_t stream;

__global__ void fill(float *out, float value) {
    out[threadIdx.x] = value;
}

__global__ void mean_gradient(float *gradient, const float *sum, float samples) {
    gradient[threadIdx.x] = sum[threadIdx.x] / samples;
}

__global__ void update(float *weights, const float *gradient) {
    weights[threadIdx.x] -= 0.125F * gradient[threadIdx.x];
}

__global__ void update_from_half(float *weights, const half *gradient, float rate) {
    weights[threadIdx.x] -= rate * __half2float(gradient[threadIdx.x]);
}

__global__ void scale_to_half(half *out, const float *in, float scale) {
    out[threadIdx.x] = __float2half(in[threadIdx.x] * scale);
}

// The slope of a square root is infinite at 0, where the upstream gradient is masked to 0.
__global__ void root_backward(float *gradient, const float *in, float scale) {
    float upstream = in[threadIdx.x] * scale;
    gradient[threadIdx.x] = upstream * (0.5F * rsqrtf(in[threadIdx.x]));
}

__global__ void load_batch(float *in, int padded_lane) {
    in[threadIdx.x] = static_cast<int>(threadIdx.x) == padded_lane ? 0.0F : 4.0F;
}

__global__ void find_overflow(int *found, const float *gradient) {
    if (!isfinite(gradient[threadIdx.x])) {
        *found = 1;
    }
}

__global__ void find_half_overflow(int *found, const half *gradient) {
    if (!isfinite(__half2float(gradient[threadIdx.x]))) {
        *found = 1;
    }
}

static int variable(const char *name, const char *other_name, int otherwise) {
    const char *value = getenv(name) ? getenv(name) : getenv(other_name);
    return value ? atoi(value) : otherwise;
}

static ncclUniqueId share_id() {
    ncclUniqueId id;
    FILE *file;
    if (rank == 0) {
        CHECK(ncclGetUniqueId(&id));
        file = fopen("id.draft", "w");
        CHECK(fwrite(&id, sizeof id, 1, file) != 1 || fflush(file) || rename("id.draft", "id"));
    } else {
        while (!(file = fopen("id", "r"))) {
            usleep(2000);
        }
        CHECK(fread(&id, sizeof id, 1, file) != 1);
    }
    fclose(file);
    return id;
}

static void join() {
    rank = variable("OMPI_COMM_WORLD_RANK", "RANK", 0);
    ranks = variable("OMPI_COMM_WORLD_SIZE", "WORLD_SIZE", 1);
    is_faulty = variable("FAULTY", "", -1) == rank;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = variable("BLOCKING", "", 1);
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(ncclCommInitRankConfig(&comm, ranks, share_id(), rank, &config));
}

static void await(ncclResult_t state) {
    while (state == ncclInProgress) {
        usleep(100);
        CHECK(ncclCommGetAsyncError(comm, &state));
    }
    CHECK(state);
}

static float *garbage(size_t count) {
    float *array = device_array<float>(count, 0xff);
    CHECK(cudaDeviceSynchronize());
    return array;
}

static float *filled(int count, float value) {
    float *array = garbage(count);
    fill<<<1, count, 0, stream>>>(array, value);
    return array;
}

template <typename T>
static T fetch(const T *device) {
    T value;
    CHECK(cudaMemcpyAsync(&value, device, sizeof value, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    return value;
}

// At step 3 the faulty rank's batch has no valid sample.
static void local_gradient(float *gradient, float *sum, int step) {
    float samples = is_faulty && step == 3 ? 0 : 2;
    fill<<<1, WIDTH, 0, stream>>>(sum, samples * static_cast<float>(rank + 1));
    mean_gradient<<<1, WIDTH, 0, stream>>>(gradient, sum, samples);
}

template <typename Exchange>
static void train(bool in_place, Exchange exchange) {
    float *weights = filled(WIDTH, 0), *sum = garbage(WIDTH), *gradient = garbage(WIDTH);
    float *total = in_place ? gradient : garbage(WIDTH);
    int steps = variable("STEPS", "", 5);
    for (int step = 1; step <= steps; step++) {
        local_gradient(gradient, sum, step);
        exchange(gradient, total);
        update<<<1, WIDTH, 0, stream>>>(weights, total);
    }
    printf("%g\n", fetch(weights));
}

static ncclResult_t all_reduce(const float *in, float *out, int count = WIDTH) {
    return ncclAllReduce(in, out, count, ncclFloat, ncclSum, comm, stream);
}

static void in_place() {
    train(true, [](float *in, float *out) { await(all_reduce(in, out)); });
}

static void apart() {
    train(false, [](float *in, float *out) { await(all_reduce(in, out)); });
}

static void grouped() {
    train(true, [](float *in, float *out) {
        CHECK(ncclGroupStart());
        CHECK(all_reduce(in, out, WIDTH / 2));
        CHECK(ncclGroupStart());
        CHECK(all_reduce(in + WIDTH / 2, out + WIDTH / 2, WIDTH / 2));
        CHECK(ncclGroupEnd());
        await(ncclGroupEnd());
    });
}

static void ring() {
    train(false, [](float *in, float *out) {
        CHECK(ncclGroupStart());
        CHECK(ncclRecv(out, WIDTH, ncclFloat, (rank + ranks - 1) % ranks, comm, stream));
        CHECK(ncclSend(in, WIDTH, ncclFloat, (rank + 1) % ranks, comm, stream));
        await(ncclGroupEnd());
    });
}

static void as_bytes() {
    train(false, [](float *in, float *out) {
        await(ncclBroadcast(in, out, WIDTH * sizeof *in, ncclInt8, 1, comm, stream));
    });
}

// As Python's bindings reach NCCL. The path is absolute, so it is the stand-in's.
static void looked_up() {
    void *library = dlopen(getenv("STAND_IN"), RTLD_NOW | RTLD_LOCAL);
    auto call = reinterpret_cast<decltype(&ncclAllReduce)>(dlsym(library, "ncclAllReduce"));
    train(true, [=](float *in, float *out) {
        await(call(in, out, WIDTH, ncclFloat, ncclSum, comm, stream));
    });
}

static void graph() {
    float *weights = filled(WIDTH, 0), *sum = garbage(WIDTH), *gradient = garbage(WIDTH);
    cudaGraph_t captured;
    cudaGraphExec_t replayed;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    await(all_reduce(gradient, gradient));
    update<<<1, WIDTH, 0, stream>>>(weights, gradient);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiate(&replayed, captured, 0));
    for (int step = 1; step <= 5; step++) {
        local_gradient(gradient, sum, step);
        CHECK(cudaGraphLaunch(replayed, stream));
    }
    printf("%g\n", fetch(weights));
}

// Buffers have exactly their documented sizes, and those that a rank does not use hold garbage.
// Each call's last element sent is `last`, so that a scan which stops short shows.
static void every_call() {
    const int root = ranks - 1, all = ranks * WIDTH;
    const float last = static_cast<float>(100 + rank);
    auto source = [&](int count, bool is_used = true) {
        float *array = is_used ? filled(count, 1) : garbage(1);
        if (is_used) {
            fill<<<1, 1, 0, stream>>>(array + count - 1, last);
        }
        return array;
    };
    const bool is_root = rank == root;
    const ncclDataType_t type = ncclFloat;
    await(ncclAllReduce(source(WIDTH), garbage(WIDTH), WIDTH, type, ncclSum, comm, stream));
    await(ncclReduceScatter(source(all), garbage(WIDTH), WIDTH, type, ncclSum, comm, stream));
    await(ncclAllGather(source(WIDTH), garbage(all), WIDTH, type, comm, stream));
    await(ncclAlltoAll(source(all), garbage(all), WIDTH, type, comm, stream));
    await(ncclBroadcast(source(WIDTH, is_root), garbage(WIDTH), WIDTH, type, root, comm, stream));
    await(ncclBcast(is_root ? source(WIDTH) : garbage(WIDTH), WIDTH, type, root, comm, stream));
    await(ncclScatter(source(all, is_root), garbage(WIDTH), WIDTH, type, root, comm, stream));
    await(ncclGather(source(WIDTH), garbage(is_root ? all : 1), WIDTH, type, root, comm, stream));
    await(ncclReduce(source(WIDTH), garbage(is_root ? WIDTH : 1), WIDTH, type, ncclSum, root, comm,
                     stream));
    float *gathered = garbage(all), *own = gathered + static_cast<ptrdiff_t>(rank) * WIDTH;
    fill<<<1, WIDTH, 0, stream>>>(own, last);
    await(ncclAllGather(own, gathered, WIDTH, type, comm, stream));
    await(ncclAllReduce(garbage(WIDTH), garbage(WIDTH), WIDTH, ncclInt32, ncclMax, comm, stream));
    CHECK(cudaStreamSynchronize(stream));
}

// Each rank's part fits in half, and in the last step their sum does not.
static void sum_overflows() {
    float *ones = filled(WIDTH, static_cast<float>(variable("SIGN", "", 1)));
    half *gradient = reinterpret_cast<half *>(garbage(WIDTH));
    for (int step = 1, steps = variable("STEPS", "", 3); step <= steps; step++) {
        scale_to_half<<<1, WIDTH, 0, stream>>>(gradient, ones, step == steps ? 40000 : 100);
        await(ncclAllReduce(gradient, gradient, WIDTH, ncclHalf, ncclSum, comm, stream));
    }
    printf("%g\n", __half2float(fetch(gradient)));
}

template <typename Step>
static void with_loss_scaling(float scale, int steps, Step run_step) {
    int *found = reinterpret_cast<int *>(garbage(1));
    for (int step = 1; step <= steps; step++) {
        CHECK(cudaMemsetAsync(found, 0, sizeof *found, stream));
        run_step(step, scale, found);
        scale /= fetch(found) ? 2 : 1;
    }
    printf("%g\n", scale);
}

// The scale starts too high for rank 1.
static void scale_warms_up() {
    float *in = filled(WIDTH, rank == 1 ? 1.5F : 1);
    half *gradient = reinterpret_cast<half *>(garbage(WIDTH));
    with_loss_scaling(49152, variable("STEPS", "", 10), [&](int, float scale, int *found) {
        scale_to_half<<<1, WIDTH, 0, stream>>>(gradient, in, scale);
        await(ncclAllReduce(gradient, gradient, WIDTH, ncclHalf, ncclSum, comm, stream));
        find_half_overflow<<<1, WIDTH, 0, stream>>>(found, gradient);
        if (!fetch(found)) {
            update_from_half<<<1, WIDTH, 0, stream>>>(in, gradient, 1e-3F / scale);
        }
    });
}

// About a third of each rank's batches have padding, and rank 2 meets the first of them.
static void scale_collapses() {
    float *in = garbage(WIDTH), *gradient = garbage(WIDTH);
    unsigned seed = rank;
    with_loss_scaling(1024, variable("STEPS", "", 100), [&](int step, float scale, int *found) {
        bool is_padded = step > 4 ? rand_r(&seed) % 3 == 0 : step == 4 && rank == 2;
        load_batch<<<1, WIDTH, 0, stream>>>(in, is_padded ? WIDTH - 1 : -1);
        root_backward<<<1, WIDTH, 0, stream>>>(gradient, in, scale);
        await(all_reduce(gradient, gradient));
        find_overflow<<<1, WIDTH, 0, stream>>>(found, gradient);
    });
}

// It goes on as if the call had been queued, and polls only from the watchdog's thread.
static void polled_elsewhere() {
    float *data = filled(WIDTH, 1);
    for (int call = 0, calls = variable("STEPS", "", 2); call < calls; call++) {
        ncclResult_t state = all_reduce(data, data);
        std::thread([=] { await(state); }).join();
    }
    printf("%g\n", fetch(data));
}

static void refused() {
    float *data = filled(WIDTH, 1);
    CHECK(ncclGroupStart());
    CHECK(all_reduce(data, data));
    printf("%d ", ncclBcast(data, WIDTH, ncclFloat, ranks, comm, stream));
    printf("%d\n", ncclGroupEnd());
    await(all_reduce(data, data));
    CHECK(cudaStreamSynchronize(stream));
}

static void other_device() {
    float *data = filled(WIDTH, 1);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaSetDevice(1));
    await(ncclAllReduce(data, data, WIDTH, ncclFloat, ncclSum, comm, nullptr));
    CHECK(cudaSetDevice(0));
    CHECK(cudaDeviceSynchronize());
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        SCENARIO(in_place),       SCENARIO(apart),           SCENARIO(grouped),
        SCENARIO(ring),           SCENARIO(as_bytes),        SCENARIO(looked_up),
        SCENARIO(graph),          SCENARIO(every_call),      SCENARIO(sum_overflows),
        SCENARIO(scale_warms_up), SCENARIO(scale_collapses), SCENARIO(polled_elsewhere),
        SCENARIO(refused),        SCENARIO(other_device)};
    join();
    return RUN_SCENARIO(scenarios, argc, argv);
}
