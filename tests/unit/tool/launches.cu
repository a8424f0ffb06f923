// Launches kernels in each way for which nvcc writes different stubs, and says from where.
#include <cuda_runtime.h>

extern "C" void expect_op(const char *name, const char *function, int line);
extern "C" int cublasSgemm_v2(float *c);

// On one line, so that __LINE__ is the launch's.
#define FROM_HERE(name, ...) expect_op(name, __func__, __LINE__), __VA_ARGS__

__global__ void plain(float *x) {
    *x = 1;
}

static __global__ void internal(float *x) {
    *x = 2;
}

extern "C" __global__ void unmangled(float *x) {
    *x = 3;
}

namespace {
__global__ void hidden(float *x) {
    *x = 4;
}
} // namespace

namespace net {
template <typename T, bool Twice>
__global__ void scale(T *x) {
    *x *= Twice ? 2 : 1;
}
} // namespace net

// Optimised, these three end in jumps and have no frames.
__attribute__((noinline)) void ends_with_launch(float *x) {
    FROM_HERE("plain", plain<<<1, 1>>>(x));
}

__attribute__((noinline)) void ends_with_call(float *x) {
    ends_with_launch(x);
}

__attribute__((noinline)) int ends_with_library_call(float *x) {
    return FROM_HERE("cublasSgemm", cublasSgemm_v2(x));
}

// A launcher with its kernel's name.
void plain(float *x, int times) {
    for (int i = 0; i < times; i++) {
        FROM_HERE("plain", plain<<<1, 1>>>(x));
    }
}

// A name like the runtime's.
static void cudaStep(float *x) {
    FROM_HERE("internal", internal<<<1, 1>>>(x));
}

int main(int argc, char **) {
    float *x = nullptr;
    void *arguments[] = {&x};
    FROM_HERE("cuMemAlloc", cudaMalloc(&x, sizeof *x));
    FROM_HERE("plain", plain<<<1, 1>>>(x));
    FROM_HERE("internal", internal<<<1, 1>>>(x));
    FROM_HERE("unmangled", unmangled<<<1, 1>>>(x));
    FROM_HERE("(anonymous namespace)::hidden", hidden<<<1, 1>>>(x));
    FROM_HERE("net::scale<float, true>", net::scale<float, true><<<1, 1>>>(x));
    FROM_HERE("internal", cudaLaunchKernel<void>((void *)internal, 1, 1, arguments, 0, nullptr));
    ends_with_call(x);
    ends_with_library_call(x);
    plain(x, argc);
    cudaStep(x);
    return 0;
}
