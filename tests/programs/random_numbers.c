// Draws from cuRAND on a stream of its own: integers, then floats, and last some that overflow.
#include <cuda_runtime_api.h>
#include <curand.h>

#include "tests/programs/support.h"

int main(void) {
    const size_t count = 100;
    curandGenerator_t generator;
    cudaStream_t stream;
    void *memory;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT)); // before any driver call
    CHECK(cudaMalloc(&memory, (count + 1) * sizeof(double)));
    CHECK(cudaMemset(memory, 0xff, (count + 1) * sizeof(double)));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(curandSetStream(generator, stream));
    CHECK(curandGenerate(generator, memory, count));
    CHECK(curandGenerateUniform(generator, memory, count));
    CHECK(curandGenerateNormalDouble(generator, memory, count, 0, 1));
    CHECK(curandGenerateLogNormal(generator, memory, count, 1000, 1));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(curandDestroyGenerator(generator));
    return 0;
}
