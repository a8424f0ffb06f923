// What the tests of the assumptions share.
#include "tests/hardware/assumptions/assumptions.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096
};

static int verdict = TEST_ASSUMES_NOTHING;

// It skips the exit handlers, since a test may leave its context faulted or a kernel running.
void run_test(void (*test)(void)) {
    CUcontext context;
    NEED(cuInit(0));
    NEED(cuDevicePrimaryCtxRetain(&context, first_device()));
    NEED(cuCtxSetCurrent(context));
    test();
    _exit(verdict);
}

static void print_line(const char *mark, const char *format, va_list arguments) {
    printf("  %-10s ", mark);
    vprintf(format, arguments);
    putchar('\n');
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line("seen", format, arguments);
    va_end(arguments);
}

void expect(bool is_as_assumed, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(is_as_assumed ? "as assumed" : "DIFFERS", format, arguments);
    va_end(arguments);
    verdict = is_as_assumed && verdict != TEST_DIFFERS ? TEST_HOLDS : TEST_DIFFERS;
}

void need(CUresult status, const char *call) {
    if (status != CUDA_SUCCESS) {
        note("%s gives %s", call, status_name(status));
        _exit(verdict == TEST_DIFFERS ? TEST_DIFFERS : TEST_NOT_SET_UP);
    }
}

const char *status_name(CUresult status) {
    const char *name = NULL;
    cuGetErrorName(status, &name);
    return name ? name : "an unknown status";
}

CUdevice first_device(void) {
    CUdevice device;
    NEED(cuDeviceGet(&device, 0));
    return device;
}

CUcontext current_context(void) {
    CUcontext context;
    NEED(cuCtxGetCurrent(&context));
    return context;
}

CUstream new_stream(unsigned flags) {
    CUstream stream;
    NEED(cuStreamCreate(&stream, flags));
    return stream;
}

CUmodule new_module(void) {
    CUmodule module;
    NEED(cuModuleLoadData(&module, assumptions_fatbin));
    return module;
}

CUlibrary new_library(void) {
    CUlibrary library;
    NEED(cuLibraryLoadData(&library, assumptions_fatbin, NULL, NULL, 0, NULL, NULL, 0));
    return library;
}

CUfunction module_function(const char *name) {
    CUfunction function;
    NEED(cuModuleGetFunction(&function, new_module(), name));
    return function;
}

CUkernel library_kernel(CUlibrary library, const char *name) {
    CUkernel kernel;
    NEED(cuLibraryGetKernel(&kernel, library, name));
    return kernel;
}

CUdeviceptr new_results(void) {
    CUdeviceptr results;
    NEED(cuMemAlloc(&results, PAGE_BYTES));
    NEED(cuMemsetD8(results, 0, PAGE_BYTES));
    NEED(cuCtxSynchronize());
    return results;
}

int read_result(CUdeviceptr results, int index) {
    int value;
    NEED(cuCtxSynchronize());
    NEED(cuMemcpyDtoH(&value, results + index * sizeof value, sizeof value));
    return value;
}

volatile int *new_host_page(CUdeviceptr *on_device) {
    void *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    NEED(page == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS);
    NEED(cuMemHostRegister(page, PAGE_BYTES, CU_MEMHOSTREGISTER_DEVICEMAP));
    NEED(cuMemHostGetDevicePointer(on_device, page, 0));
    return page;
}

void launch(CUfunction kernel, unsigned threads, unsigned shared_bytes, CUstream stream,
            CUdeviceptr pointer, int value) {
    void *arguments[] = {&pointer, &value};
    NEED(cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, shared_bytes, stream, arguments, NULL));
}

void sleep_milliseconds(unsigned count) {
    usleep(count * 1000);
}
