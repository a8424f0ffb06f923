// The doctor's CUDA program. It links no CUDA library, so that it starts on any machine and can say
// what is missing, and it knows nothing of the preload that may be watching it.
#include "tool/doctor/checkup.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CALLS = 3,
    ELEMENTS = 40, // the last warp is partial
    SONAMES = 3,
    TIME_LIMIT_SECONDS = 300
};

// out[i] = x / x, where x = i - zero_at. The mangled name gives an inferred check its formats.
#define ENTRY "_Z14" CHECKUP_KERNEL "Pfi"
static const char ptx[] =
    ".version 7.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry " ENTRY "(.param .u64 out, .param .u32 zero_at) {\n"
    "    .reg .u32 %i, %zero; .reg .f32 %x, %y; .reg .u64 %address, %offset;\n"
    "    mov.u32 %i, %tid.x;\n"
    "    ld.param.u32 %zero, [zero_at];\n"
    "    sub.s32 %zero, %i, %zero;\n"
    "    cvt.rn.f32.s32 %x, %zero;\n"
    "    div.rn.f32 %y, %x, %x;\n"
    "    ld.param.u64 %address, [out];\n"
    "    cvta.to.global.u64 %address, %address;\n"
    "    mul.wide.u32 %offset, %i, 4;\n"
    "    add.u64 %address, %address, %offset;\n"
    "    st.global.f32 [%address], %y;\n"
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

__attribute__((format(printf, 2, 3))) _Noreturn static void give_up(int status, const char *format,
                                                                    ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    exit(status);
}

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

// The name at the end of its links holds the full version.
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

static void describe(void) {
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
    for (int ordinal = 0, count = count_devices(); ordinal < count; ordinal++) {
        describe_device(ordinal);
    }
}

static void use_first_device(void) {
    open_driver();
    count_devices();
    CUdevice device;
    CUcontext context;
    DRIVER(cuDeviceGet, &device, 0);
    DRIVER(cuDevicePrimaryCtxRetain, &context, device);
    DRIVER(cuCtxSetCurrent, context);
}

// Every call must give ones, apart from the planted NaN.
static void check_result(CUdeviceptr out, int call) {
    float values[ELEMENTS];
    DRIVER(cuMemcpyDtoH, values, out, sizeof values);
    for (int i = 0; i < ELEMENTS; i++) {
        bool is_planted = call == CHECKUP_BAD_CALL && i == CHECKUP_BAD_INDEX;
        if (is_planted ? !isnan(values[i]) : values[i] != 1) {
            give_up(CHECKUP_FAILED, "call %d gave a wrong result, %g, at index %d", call, values[i],
                    i);
        }
    }
}

static CUdeviceptr allocate_zeros(size_t count) {
    CUdeviceptr address;
    DRIVER(cuMemAlloc, &address, count * sizeof(float));
    DRIVER(cuMemsetD32, address, 0, count);
    return address;
}

static void plant_in_kernel(void) {
    use_first_device();
    CUmodule module;
    CUfunction kernel;
    DRIVER(cuModuleLoadData, &module, ptx);
    DRIVER(cuModuleGetFunction, &kernel, module, ENTRY);
    CUdeviceptr out = allocate_zeros(ELEMENTS);
    for (volatile int call = 1; call <= CALLS; call++) { // unrolled, it would be three operators
        int zero_at = call == CHECKUP_BAD_CALL ? CHECKUP_BAD_INDEX : -1;
        DRIVER(cuLaunchKernel, kernel, 1, 1, 1, ELEMENTS, 1, 1, 0, NULL, (void *[]){&out, &zero_at},
               NULL);
        check_result(out, call);
    }
}

// A column times a single 1, which follows it in memory.
static void plant_in_gemm(void) {
    cublas = open_library(&libraries[0]);
    if (!cublas) {
        give_up(CHECKUP_LACKS, "cuBLAS is not on the loader's path");
    }
    use_first_device();
    cublasHandle_t handle;
    CUBLAS(cublasCreate, &handle);
    float values[ELEMENTS + 1], one = 1, zero = 0;
    const float *in = (const float *)allocate_zeros(ELEMENTS + 1);
    CUdeviceptr out = allocate_zeros(ELEMENTS);
    for (volatile int call = 1; call <= CALLS; call++) {
        for (int i = 0; i <= ELEMENTS; i++) {
            values[i] = call == CHECKUP_BAD_CALL && i == CHECKUP_BAD_INDEX ? NAN : 1;
        }
        DRIVER(cuMemcpyHtoD, (CUdeviceptr)in, values, sizeof values);
        CUBLAS(cublasSgemm, handle, CUBLAS_OP_N, CUBLAS_OP_N, ELEMENTS, 1, 1, &one, in, ELEMENTS,
               in + ELEMENTS, 1, &zero, (float *)out, ELEMENTS);
        check_result(out, call);
    }
    CUBLAS(cublasDestroy, handle);
}

int main(int argc, char **argv) {
    alarm(TIME_LIMIT_SECONDS);
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *task = argc == 2 ? argv[1] : "";
    if (strcmp(task, "describe") == 0) {
        describe();
    } else if (strcmp(task, "kernel") == 0) {
        plant_in_kernel();
    } else if (strcmp(task, "gemm") == 0) {
        plant_in_gemm();
    } else {
        give_up(CHECKUP_FAILED, "this program is a part of 'firstnan doctor'");
    }
    return CHECKUP_DONE;
}
