// The corpus, and kernels for particular tests.
#include "tests/unit/twins/corpus.cuh"

#ifndef __clang__ // whose version 14 cannot parse this header
#include <mma.h>

__global__ void tensor_store(float *out) {
    nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> tile;
    nvcuda::wmma::fill_fragment(tile, 1);
    nvcuda::wmma::store_matrix_sync(out, tile, 16, nvcuda::wmma::mem_row_major);
}
#endif

__global__ void bytes_of_floats(float *out, const float *in, int n) {
    copy_as<float, char>(out, in, n);
}

__global__ void untyped_copy(void *out, const void *in) {
    static_cast<int *>(out)[thread_index()] = static_cast<const int *>(in)[thread_index()];
}

__global__ void indirect_call(float *out, float (*function)(float)) {
    *out = function(*out);
}

__global__ void only_integers(int *out, const float *in) {
    out[thread_index()] = static_cast<int>(in[thread_index()]);
}

__global__ void sum_into_one(float *sum, int n) {
    if (thread_index() < n) {
        atomicAdd(sum, 1e37F);
    }
}

__global__ void faults_afterwards(float *out, float *nowhere) {
    out[0] = 1 / out[1];
    *static_cast<volatile float *>(nowhere) = 1;
}
