// The features of CUDA C itself: calls, memory spaces, printf, assert and malloc.
#pragma once

#include "tests/unit/ptx_interpreter/kernels/shared.h"

#include <cassert>
#include <cstdio>

#define NOT_INLINED __attribute__((noinline))

__device__ int primes[4] = {2, 3, 5, 7};
__device__ int *second_prime = primes + 1;
__constant__ int squares[4] = {0, 1, 4, 9};

__device__ NOT_INLINED int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__device__ NOT_INLINED int twice(int n) {
    return 2 * n;
}

__device__ int (*transforms[2])(int) = {fibonacci, twice};

__device__ NOT_INLINED Record bumped(Record record, int index) {
    record.values[index] += record.tag;
    return record;
}

struct Shape {
    __device__ virtual int corners() const {
        return 0;
    }
};

struct Square : Shape {
    __device__ int corners() const override {
        return 4;
    }
};

__device__ NOT_INLINED int corners_of(const Shape &shape) {
    return shape.corners();
}

KERNEL calls(int4 *out, Record record) {
    int id = static_cast<int>(threadIdx.x);
    Shape circle;
    Square square;
    out[id] = {transforms[id % 2](id % 13), bumped(record, id % 5).values[id % 3],
               corners_of(id % 3 ? circle : square), record.values[id % 5]};
}

__device__ NOT_INLINED int read_anywhere(const int *pointer) {
    return *pointer + 1000 * static_cast<int>(__isShared(pointer) + 2 * __isLocal(pointer));
}

// The lanes of one load reach every space.
KERNEL spaces(int *out, const __grid_constant__ Record record) {
    extern __shared__ int dynamic[];
    __shared__ int fixed[64];
    int id = static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
    int own[3] = {id, id + 1, id + 2};
    fixed[id] = 100 + id;
    dynamic[id] = 200 + id;
    __syncthreads();
    const int *places[] = {&fixed[59 - id],  &dynamic[59 - id], &own[id % 3],
                           &squares[id % 4], second_prime,      &record.values[id % 5]};
    out[(blockIdx.z * gridDim.y + blockIdx.y) * 60 + id] = read_anywhere(places[id % 6]);
}

KERNEL speak() {
    printf("%u|%5.2f|%s|%lld|%c|%*d|%#x|100%%\n", threadIdx.x, 2.5F, "text", -(1LL << 40), 'c', 3,
           7, 255);
    assert(threadIdx.x < 2);
}

KERNEL make_blocks(int **blocks) {
    blocks[threadIdx.x] = new int[3]{1, 2, static_cast<int>(threadIdx.x)};
}

KERNEL use_blocks(int **blocks, int *out) {
    out[threadIdx.x] = blocks[threadIdx.x][1] + blocks[threadIdx.x][2];
    delete[] blocks[threadIdx.x];
}
