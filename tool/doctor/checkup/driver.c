// The tasks that use the driver API. They open the driver and cuBLAS themselves.
#include "tool/doctor/checkup/tasks.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SONAMES = 3
};

// The kernel of runtime.cu, as this toolkit compiles it.
extern const unsigned long long checkup_fatbin[];

// The same kernel in PTX that every driver takes. The mangled name gives an inferred check its
// formats.
#define ENTRY "_Z14" CHECKUP_KERNEL "PfPKf"
static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry " ENTRY "(.param .u64 out, .param .u64 in) {\n"
                          "    .reg .u32 %i; .reg .f32 %x, %y; .reg .u64 %from, %to, %offset;\n"
                          "    mov.u32 %i, %tid.x;\n"
                          "    mul.wide.u32 %offset, %i, 4;\n"
                          "    ld.param.u64 %from, [in];\n"
                          "    cvta.to.global.u64 %from, %from;\n"
                          "    add.u64 %from, %from, %offset;\n"
                          "    ld.global.f32 %x, [%from];\n"
                          "    div.rn.f32 %y, %x, %x;\n"
                          "    ld.param.u64 %to, [out];\n"
                          "    cvta.to.global.u64 %to, %to;\n"
                          "    add.u64 %to, %to, %offset;\n"
                          "    st.global.f32 [%to], %y;\n"
                          "    ret;\n"
                          "}\n";

typedef struct {
    const char *name;
    const char *sonames[SONAMES];
} Library;

// cuBLAS comes first.
static const Library libraries[] = {
    {"cuBLAS", {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"}},
    {"cuBLASLt", {"libcublasLt.so.13", "libcublasLt.so.12", "libcublasLt.so.11"}},
    {"cuRAND", {"libcurand.so.10"}},
    {"cuDNN", {"libcudnn.so.9", "libcudnn.so.8"}},
    {"NCCL", {"libnccl.so.2"}},
    {"CUPTI", {"libcupti.so.13", "libcupti.so.12"}},
    {"libunwind", {"libunwind.so.8"}},
};

static void *driver, *cublas;

static void *find(void *library, const char *name) {
    void *function = dlsym(library, name);
    if (!function) {
        give_up(CHECKUP_FAILED, "%s is missing, so its library is too old", name);
    }
    return function;
}

// The headers turn a name into its versioned symbol before it is quoted.
#define QUOTED(name) #name
#define FUNCTION(library, name) ((__typeof__(name) *)find(library, QUOTED(name)))
#define DRIVER(name, ...) check_driver(#name, FUNCTION(driver, name)(__VA_ARGS__))
#define CUBLAS(name, ...) check_cublas(#name, FUNCTION(cublas, name)(__VA_ARGS__))

static const char *status_name(CUresult status) {
    const char *name = NULL;
    FUNCTION(driver, cuGetErrorName)(status, &name);
    return name ? name : "an unknown error";
}

static void check_driver(const char *call, CUresult status) {
    if (status != CUDA_SUCCESS) {
        give_up(CHECKUP_FAILED, "%s failed with %s", call, status_name(status));
    }
}

static void check_cublas(const char *call, cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        give_up(CHECKUP_FAILED, "%s failed with status %d", call, (int)status);
    }
}

static void *open_library(const Library *library) {
    void *handle = NULL;
    for (size_t i = 0; i < SONAMES && library->sonames[i] && !handle; i++) {
        handle = dlopen(library->sonames[i], RTLD_LAZY | RTLD_LOCAL);
    }
    return handle;
}

// The name of the file that a library's links lead to holds its full version.
static void print_file_of(void *handle) {
    struct link_map *map = NULL;
    char *path = dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? realpath(map->l_name, NULL) : NULL;
    puts(path ? path : "found");
    free(path);
}

static void open_driver(void) {
    driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver) {
        give_up(CHECKUP_LACKS, "there is no NVIDIA driver here: %s", dlerror());
    }
}

static int count_devices(void) {
    CUresult status = FUNCTION(driver, cuInit)(0);
    if (status != CUDA_SUCCESS) {
        give_up(CHECKUP_LACKS, "the driver has no usable GPU: cuInit gives %s",
                status_name(status));
    }
    int count = 0;
    DRIVER(cuDeviceGetCount, &count);
    if (count == 0) {
        give_up(CHECKUP_LACKS, "the driver has no GPU");
    }
    return count;
}

static void describe_device(int ordinal) {
    CUdevice device;
    char name[256];
    int major, minor;
    size_t bytes;
    DRIVER(cuDeviceGet, &device, ordinal);
    DRIVER(cuDeviceGetName, name, sizeof name, device);
    DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    DRIVER(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    DRIVER(cuDeviceTotalMem, &bytes, device);
    printf("device\t%d: %s, sm_%d%d, %zu MiB\n", ordinal, name, major, minor, bytes >> 20);
}

// Within one major version, a driver runs a newer toolkit's machine code but not its PTX.
static void compare_with_toolkit(int version) {
    if (version / 1000 < CUDA_VERSION / 1000) {
        printf("warning\tthe toolkit is newer than the driver. Programs that it builds need a "
               "driver for CUDA %d.\n",
               CUDA_VERSION / 1000);
    } else if (version / 10 < CUDA_VERSION / 10) {
        puts("warning\tthe toolkit is newer than the driver, which refuses PTX of a version that "
             "it does not know");
    }
}

void describe(void) {
    printf("toolkit\tCUDA %d.%d built this firstnan\n", CUDA_VERSION / 1000,
           CUDA_VERSION % 1000 / 10);
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        void *handle = open_library(&libraries[i]);
        printf("%s\t%s", libraries[i].name, handle ? "" : "not on the loader's path\n");
        if (handle) {
            print_file_of(handle);
        }
    }
    open_driver();
    int version = 0;
    DRIVER(cuDriverGetVersion, &version);
    printf("driver\tCUDA %d.%d, ", version / 1000, version % 1000 / 10);
    print_file_of(driver);
    compare_with_toolkit(version);
    for (int ordinal = 0, count = count_devices(); ordinal < count; ordinal++) {
        describe_device(ordinal);
    }
}

// The stream is a blocking one, so the copies on the default stream are ordered with it.
static CUstream use_first_device(void) {
    open_driver();
    count_devices();
    CUdevice device;
    CUcontext context;
    DRIVER(cuDeviceGet, &device, 0);
    DRIVER(cuDevicePrimaryCtxRetain, &context, device);
    DRIVER(cuCtxSetCurrent, context);
    CUstream stream;
    DRIVER(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
    return stream;
}

static CUdeviceptr allocate_zeros(size_t count) {
    CUdeviceptr address;
    DRIVER(cuMemAlloc, &address, count * sizeof(float));
    DRIVER(cuMemsetD32, address, 0, count);
    return address;
}

typedef struct Call {
    void (*queue)(const struct Call *call, CUdeviceptr out, CUdeviceptr in);
    float planted;
    CUstream stream;
    CUfunction kernel;
    cublasHandle_t blas;
} Call;

static void queue_kernel(const Call *call, CUdeviceptr out, CUdeviceptr in) {
    DRIVER(cuLaunchKernel, call->kernel, 1, 1, 1, ELEMENTS, 1, 1, 0, call->stream,
           (void *[]){&out, &in}, NULL);
}

// The GEMM multiplies a column by a single 1, which follows the column in memory.
static void queue_gemm(const Call *call, CUdeviceptr out, CUdeviceptr in) {
    const float *column = (const float *)in, one = 1, zero = 0;
    CUBLAS(cublasSgemm, call->blas, CUBLAS_OP_N, CUBLAS_OP_N, ELEMENTS, 1, 1, &one, column,
           ELEMENTS, column + ELEMENTS, 1, &zero, (float *)out, ELEMENTS);
}

// The global mode is the strictest about what firstnan may call meanwhile.
static CUgraphExec capture(const Call *call, CUdeviceptr out, CUdeviceptr in) {
    CUgraph graph;
    CUgraphExec executable;
    DRIVER(cuStreamBeginCapture, call->stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    call->queue(call, out, in);
    DRIVER(cuStreamEndCapture, call->stream, &graph);
    DRIVER(cuGraphInstantiateWithFlags, &executable, graph, 0);
    return executable;
}

static void repeat(const Call *call, bool is_captured) {
    CUdeviceptr in = allocate_zeros(INPUTS), out = allocate_zeros(ELEMENTS);
    CUgraphExec graph = is_captured ? capture(call, out, in) : NULL;
    // The counter is volatile, since an unrolled loop would be three operators.
    for (volatile int number = 1; number <= CALLS; number++) {
        float values[INPUTS];
        make_inputs(values, number, call->planted);
        DRIVER(cuMemcpyHtoD, in, values, sizeof values);
        if (graph) {
            DRIVER(cuGraphLaunch, graph, call->stream);
        } else {
            call->queue(call, out, in);
        }
        DRIVER(cuMemcpyDtoH, values, out, ELEMENTS * sizeof(float));
        check_results(values, number);
    }
}

void plant_in_module(bool is_captured) {
    Call call = {.queue = queue_kernel, .stream = use_first_device()};
    CUmodule module;
    DRIVER(cuModuleLoadData, &module, ptx);
    DRIVER(cuModuleGetFunction, &call.kernel, module, ENTRY);
    repeat(&call, is_captured);
}

void plant_in_library(bool is_captured) {
    Call call = {.queue = queue_kernel, .stream = use_first_device()};
    CUlibrary library;
    CUkernel kernel;
    DRIVER(cuLibraryLoadData, &library, checkup_fatbin, NULL, NULL, 0, NULL, NULL, 0);
    DRIVER(cuLibraryGetKernel, &kernel, library, ENTRY);
    call.kernel = (CUfunction)kernel;
    repeat(&call, is_captured);
}

void plant_in_gemm(bool is_captured) {
    cublas = open_library(&libraries[0]);
    if (!cublas) {
        give_up(CHECKUP_LACKS, "cuBLAS is not on the loader's path");
    }
    Call call = {.queue = queue_gemm, .planted = NAN, .stream = use_first_device()};
    CUBLAS(cublasCreate, &call.blas);
    CUBLAS(cublasSetStream, call.blas, call.stream);
    repeat(&call, is_captured);
    CUBLAS(cublasDestroy, call.blas);
}
