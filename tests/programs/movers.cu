// Usage: movers MOVER eager|graph healthy|faulty. In the third step of a faulty run `divide` makes
// NaN. A kernel then moves its output under another type, before `add_one` computes with it.
#include <cuda_runtime.h>

#include "tests/programs/support.h"

constexpr int COUNT = 32, STEPS = 4, BAD_STEP = 3;

__global__ void divide(float *out, const float *divisor) {
    out[threadIdx.x] = 0 / *divisor;
}

__global__ void add_one(float *out, const float *in) {
    out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void gather(uint4 *to, const uint4 *from) {
    to[threadIdx.x] = from[blockDim.x - 1 - threadIdx.x];
}

__global__ void transpose(unsigned short *to, const unsigned short *from) {
    __shared__ unsigned short tile[2 * COUNT];
    tile[threadIdx.x] = from[threadIdx.x];
    __syncthreads();
    to[threadIdx.x] = tile[threadIdx.x ^ 2];
}

struct Copy {
    void *to;
    const void *from;
};

__global__ void copy_bytes(Copy copy) {
    static_cast<char *>(copy.to)[threadIdx.x] = static_cast<const char *>(copy.from)[threadIdx.x];
}

__global__ void copy_and_count(float *count, unsigned *to, const unsigned *from) {
    to[threadIdx.x] = from[threadIdx.x];
    *count = static_cast<float>(blockDim.x);
}

static float *divisor, *quotients, *moved, *sums;
static cudaStream_t stream;

static void queue_step(const char *mover) {
    divide<<<1, COUNT, 0, stream>>>(quotients, divisor);
    if (strcmp(mover, "gather") == 0) {
        gather<<<1, COUNT / 4, 0, stream>>>(reinterpret_cast<uint4 *>(moved),
                                            reinterpret_cast<uint4 *>(quotients));
    } else if (strcmp(mover, "transpose") == 0) {
        transpose<<<1, 2 * COUNT, 0, stream>>>(reinterpret_cast<unsigned short *>(moved),
                                               reinterpret_cast<unsigned short *>(quotients));
    } else if (strcmp(mover, "copy_and_count") == 0) {
        copy_and_count<<<1, COUNT, 0, stream>>>(sums, reinterpret_cast<unsigned *>(moved),
                                                reinterpret_cast<unsigned *>(quotients));
    } else {
        copy_bytes<<<1, 4 * COUNT, 0, stream>>>({moved, quotients});
    }
    add_one<<<1, COUNT, 0, stream>>>(sums, moved);
}

static cudaGraphExec_t capture_step(const char *mover) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    queue_step(mover);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    return executable;
}

int main(int argc, char **argv) {
    CHECK(argc != 4);
    divisor = device_array<float>(1);
    quotients = device_array<float>(COUNT);
    moved = device_array<float>(COUNT);
    sums = device_array<float>(COUNT);
    CHECK(cudaStreamCreate(&stream));
    cudaGraphExec_t graph = strcmp(argv[2], "graph") == 0 ? capture_step(argv[1]) : nullptr;
    for (int step = 1; step <= STEPS; step++) {
        float value = step == BAD_STEP && strcmp(argv[3], "faulty") == 0 ? 0 : 1;
        CHECK(cudaMemcpy(divisor, &value, sizeof value, cudaMemcpyHostToDevice));
        if (graph) {
            CHECK(cudaGraphLaunch(graph, stream));
        } else {
            queue_step(argv[1]);
        }
        CHECK(cudaMemcpy(&value, sums, sizeof value, cudaMemcpyDeviceToHost));
        printf("%g\n", value);
    }
    return 0;
}
