// Usage: cub_reduction BYTES REPEATS
// Times CUB's maximum of that much f32.
#include <cub/device/device_reduce.cuh>

#include "tests/benchmark/timing.h"

struct Reduction {
    void *scratch;
    size_t scratch_bytes;
    const float *values;
    float *maximum;
    int count;
};

static void reduce(void *data) {
    Reduction *r = (Reduction *)data;
    CHECK(cub::DeviceReduce::Max(r->scratch, r->scratch_bytes, r->values, r->maximum, r->count));
}

int main(int argc, char **argv) {
    size_t bytes = positive_argument(argc, argv, 1);
    long repeats = positive_argument(argc, argv, 2);
    Reduction reduction = {nullptr, 0, (const float *)filled_buffer(bytes), device_array<float>(1),
                           (int)(bytes / sizeof(float))};
    reduce(&reduction); // which only asks how much scratch it needs
    reduction.scratch = device_array<char>(reduction.scratch_bytes);
    printf("bytes %zu\n", bytes);
    time_work(reduce, &reduction, repeats);

    unsigned bits;
    CHECK(cudaMemcpy(&bits, reduction.maximum, sizeof bits, cudaMemcpyDeviceToHost));
    CHECK(bits != FINITE_BYTE * 0x01010101u);
}
