// Usage: reduction BYTES REPEATS
// Times a copy of that size, and then the scan kernel in each format, as the library launches it.
#include "inject/scan/plan.h"
#include "reports/model/float_format.h"
#include "tests/benchmark/timing.h"

enum {
    SPARE_BYTES = 64 << 20
};

typedef struct {
    void *to, *from;
    size_t bytes;
} Copy;

typedef struct {
    CUfunction kernel;
    unsigned multiprocessors;
    void *workspace;
    Record *record;
    ScanPlan plan;
} Scan;

static void run_copy(void *data) {
    const Copy *copy = data;
    CHECK(cudaMemcpyAsync(copy->to, copy->from, copy->bytes, cudaMemcpyDeviceToDevice, NULL));
}

static void run_scan(void *data) {
    Scan *scan = data;
    scan->plan.launch.target.sequence++;
    CHECK(cuLaunchKernel(scan->kernel, scan->plan.blocks, 1, 1, scan->plan.threads, 1, 1, 0, NULL,
                         (void *[]){&scan->plan.launch}, NULL));
}

static void prepare(Scan *scan) {
    CUmodule module;
    int multiprocessors;
    CHECK(cudaMalloc(&scan->workspace, sizeof(ScanWorkspace)));
    CHECK(cudaMemset(scan->workspace, 0, sizeof(ScanWorkspace)));
    CHECK(cudaHostAlloc((void **)&scan->record, sizeof(Record), cudaHostAllocMapped));
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cuModuleLoadData(&module, scan_fatbin));
    CHECK(cuModuleGetFunction(&scan->kernel, module, SCAN_KERNEL_NAME));
    scan->multiprocessors = multiprocessors;
}

static void time_scan(Scan *scan, FloatFormat format, const Copy *buffer, long repeats) {
    Tensor tensor = tensor_vector("", format, (uintptr_t)buffer->from,
                                  buffer->bytes / format_element_bytes(format));
    scan_plan(&scan->plan, &tensor, 1, scan->multiprocessors);
    ScanLaunch *launch = &scan->plan.launch;
    launch->workspace = (uintptr_t)scan->workspace;
    launch->target = (RecordTarget){.record = (uintptr_t)scan->record, .output_count = 1};
    memset(scan->record, 0, sizeof(Record));
    printf("row scan, %s\nbytes %zu\n", format_name(format), buffer->bytes);
    time_work(run_scan, scan, repeats);

    double expected = format_decode(format, FINITE_BYTE * UINT64_C(0x0101010101010101));
    CHECK(scan->record->sequence != launch->target.sequence);
    CHECK(format_decode(format, scan->record->magnitudes[0]) != expected);
}

int main(int argc, char **argv) {
    size_t bytes = positive_argument(argc, argv, 1);
    long repeats = positive_argument(argc, argv, 2);
    Scan scan;
    prepare(&scan);
    size_t free_bytes, total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (free_bytes < 2 * bytes + SPARE_BYTES) {
        puts("skipped the device has too little memory");
        return EXIT_SUCCESS;
    }
    Copy copy = {filled_buffer(bytes), filled_buffer(bytes), bytes};
    printf("bytes %zu\n", 2 * bytes);
    time_work(run_copy, &copy, repeats);
    for (FloatFormat format = 0; format < FORMAT_COUNT; format++) {
        time_scan(&scan, format, &copy, repeats);
    }
    return EXIT_SUCCESS;
}
