// Kernels that write to all sorts of memory in all sorts of formats, well and badly.
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "tests/programs/support.h"

constexpr int COUNT = 256;

// Writes `value` to all of the first `count` elements, but `value / 0` to the one at `bad`.
template <typename T>
__global__ void fill(T *out, int count, int bad, float value) {
    int i = static_cast<int>(threadIdx.x);
    if (i < count) {
        out[i] = static_cast<T>(value / (i == bad ? 0.0F : 1.0F));
    }
}

__global__ void twice(float *out, const float *in) {
    out[threadIdx.x] = 2 * in[threadIdx.x];
}

__global__ void less_itself(float *values, float factor) {
    values[threadIdx.x] -= factor * values[threadIdx.x];
}

__global__ void mark_missing(int *indices) {
    indices[threadIdx.x] = -1;
}

// The low half of each f32 reads as a bf16 NaN, and each index as a NaN in any format.
__global__ void mixed_outputs(__nv_bfloat16 *activations, float *sums, int *indices, float step) {
    activations[threadIdx.x] = __float2bfloat16(step);
    sums[threadIdx.x] = 1.0F + step * 0x7fff / 0x800000;
    indices[threadIdx.x] = -1;
}

struct View {
    int length;
    float *data;
};

__global__ void through_struct(View view, float value) {
    view.data[threadIdx.x % view.length] = value / value;
}

__global__ void through_void(void *out, float value) {
    static_cast<float *>(out)[threadIdx.x] = value / value;
}

extern "C" __global__ void without_signature(float *out, float value) {
    out[threadIdx.x] = value / value;
}

__device__ float variable[COUNT];

__global__ void to_variable(float value) {
    variable[threadIdx.x] = value / value;
}

static void garbage_around_the_output() {
    fill<<<1, COUNT>>>(device_array<float>(COUNT, 0xff) + 3, 100, -1, 1.5F);
    fill<<<1, COUNT>>>(device_array<__half>(COUNT, 0xff) + 3, 100, -1, 1.5F);
}

static void nan_among_garbage() {
    fill<<<1, COUNT>>>(device_array<float>(COUNT, 0xff), 100, 42, 0.0F);
}

static void integers() {
    mark_missing<<<1, COUNT>>>(device_array<int>(COUNT));
    fill<<<1, COUNT>>>(device_array<float>(COUNT), COUNT, -1, 1.5F);
}

static void arena() {
    char *memory = device_array<char>(10 * size_t{COUNT});
    auto *activations = reinterpret_cast<__nv_bfloat16 *>(memory);
    auto *sums = reinterpret_cast<float *>(activations + COUNT);
    mixed_outputs<<<1, COUNT>>>(activations, sums, reinterpret_cast<int *>(sums + COUNT), 1);
    fill<<<1, COUNT>>>(activations, COUNT, -1, 2.5F);
}

// Each is an odd-sized, unaligned view whose last element is bad. FP8 saturates, so it gets NaN.
static void formats() {
    fill<<<1, COUNT>>>(device_array<double>(COUNT) + 1, 101, 100, -3.0F);
    fill<<<1, COUNT>>>(device_array<float>(COUNT) + 1, 101, 100, 3.0F);
    fill<<<1, COUNT>>>(device_array<__half>(COUNT) + 1, 101, 100, -3.0F);
    fill<<<1, COUNT>>>(device_array<__nv_bfloat16>(COUNT) + 1, 101, 100, 3.0F);
    fill<<<1, COUNT>>>(device_array<__nv_fp8_e4m3>(COUNT) + 1, 101, 100, 0.0F);
    fill<<<1, COUNT>>>(device_array<__nv_fp8_e5m2>(COUNT) + 1, 101, 100, 0.0F);
}

// One Inf goes through a kernel, a copy and a kernel in place. Then the memory is used afresh.
static void victims() {
    float *first = device_array<float>(COUNT), *second = device_array<float>(COUNT);
    float *third = device_array<float>(COUNT);
    fill<<<1, COUNT>>>(first, COUNT, 7, 1.0F);
    twice<<<1, COUNT>>>(second, first);
    CHECK(cudaMemcpyAsync(third, second, COUNT * sizeof(float), cudaMemcpyDeviceToDevice));
    less_itself<<<1, COUNT>>>(third, 1);
    CHECK(cudaMemsetAsync(first, 0x7f, COUNT * sizeof(float)));
    twice<<<1, COUNT>>>(device_array<float>(COUNT), first);
}

// One Inf is handed on by each form of copy, and read at the end of the chain.
static void chain_of_copies() {
    const size_t bytes = COUNT * sizeof(float), row = bytes / 16;
    const cudaMemcpyKind within = cudaMemcpyDeviceToDevice;
    float *link[7], *pinned;
    for (float *&buffer : link) {
        buffer = device_array<float>(COUNT);
    }
    CHECK(cudaMallocHost(&pinned, bytes));
    fill<<<1, COUNT>>>(link[0], COUNT, 70, 1.0F);
    CHECK(cudaMemcpy(link[1], link[0], bytes, cudaMemcpyDefault));
    CHECK(cudaMemcpy2D(link[2], row, link[1], row, row / 2, 16, within));
    CHECK(cudaMemcpyPeerAsync(link[3], 0, link[2], 0, bytes));
    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(link[3], row, row, 4);
    box.dstPtr = make_cudaPitchedPtr(link[4], row, row, 4);
    box.extent = make_cudaExtent(row, 4, 4);
    box.kind = within;
    CHECK(cudaMemcpy3DAsync(&box));
    CHECK(cudaMemcpyAsync(pinned, link[4], bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpyAsync(link[5], pinned, bytes, cudaMemcpyHostToDevice));
    twice<<<1, COUNT>>>(link[6], link[5]);
}

static void uploaded_nan() {
    float *in = device_array<float>(COUNT), nan = NAN;
    CHECK(cudaMemcpy(in + 9, &nan, sizeof nan, cudaMemcpyHostToDevice));
    twice<<<1, COUNT>>>(device_array<float>(COUNT), in);
}

static void hidden_outputs() {
    through_struct<<<1, COUNT>>>(View{COUNT, device_array<float>(COUNT)}, 0);
    through_void<<<1, COUNT>>>(device_array<float>(COUNT), 0);
    without_signature<<<1, COUNT>>>(device_array<float>(COUNT), 0);
    to_variable<<<1, COUNT>>>(0);
    fill<<<1, COUNT>>>(device_array<float>(COUNT), COUNT, -1, 1.5F);
}

// Two adjacent mappings, and a view that starts in the first and ends in the second.
static float *across_two_mappings() {
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t size;
    CUdeviceptr base;
    CHECK(cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CHECK(cuMemAddressReserve(&base, 3 * size, 0, 0, 0));
    for (CUdeviceptr piece : {base, base + size}) {
        CUmemGenericAllocationHandle memory;
        CHECK(cuMemCreate(&memory, size, &properties, 0));
        CHECK(cuMemMap(piece, size, 0, memory, 0));
        CHECK(cuMemSetAccess(piece, size, &access, 1));
        CHECK(cuMemsetD8(piece, 0, size));
    }
    return reinterpret_cast<float *>(base + size) - COUNT / 2;
}

static void kinds_of_memory() {
    const size_t bytes = COUNT * sizeof(float);
    alignas(4096) static float registered[1024];
    float *memory[7];
    size_t pitch;
    CHECK(cudaMallocManaged(&memory[0], bytes));
    CHECK(cudaMallocHost(&memory[1], bytes));
    CHECK(cudaMallocAsync(&memory[2], bytes, nullptr));
    CHECK(cudaMallocPitch(&memory[3], &pitch, bytes, 2));
    CHECK(cudaGetSymbolAddress(reinterpret_cast<void **>(&memory[4]), variable));
    CHECK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped));
    CHECK(cudaHostGetDevicePointer(&memory[5], registered, 0));
    memory[6] = across_two_mappings();
    for (float *out : memory) {
        fill<<<1, COUNT>>>(out, COUNT, COUNT - 1, 1.0F);
    }

    // The scan of the last launch runs on into the second mapping, which the launch never touches.
    CHECK(cudaDeviceSynchronize());
    fill<<<1, COUNT>>>(memory[6], COUNT / 2, -1, 1.0F);
    size_t size;
    auto second = reinterpret_cast<CUdeviceptr>(memory[6] + COUNT / 2);
    CHECK(cuMemGetAddressRange(nullptr, &size, second));
    CHECK(cuMemUnmap(second, size));
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(garbage_around_the_output),
                                         SCENARIO(nan_among_garbage),
                                         SCENARIO(integers),
                                         SCENARIO(arena),
                                         SCENARIO(formats),
                                         SCENARIO(victims),
                                         SCENARIO(chain_of_copies),
                                         SCENARIO(uploaded_nan),
                                         SCENARIO(hidden_outputs),
                                         SCENARIO(kinds_of_memory)};
    int status = RUN_SCENARIO(scenarios, argc, argv);
    CHECK(cudaDeviceSynchronize());
    return status;
}
