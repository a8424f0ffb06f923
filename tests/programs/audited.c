// Launches kernels past firstnan's hooks and through them: directly, from a graph, inside cuBLAS,
// and from a second thread.
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

#include "tests/programs/support.h"

#define KERNEL(name)                                                                               \
    ".visible .entry " name "(.param .u64 out) {\n"                                                \
    "    .reg .b64 %p;\n"                                                                          \
    "    .reg .f32 %x;\n"                                                                          \
    "    ld.param.u64 %p, [out];\n"                                                                \
    "    ld.global.f32 %x, [%p];\n"                                                                \
    "    add.f32 %x, %x, 0f3F800000;\n"                                                            \
    "    st.global.f32 [%p], %x;\n"                                                                \
    "    ret;\n"                                                                                   \
    "}\n"

enum {
    ROUNDS = 20
};

typedef void *Dlsym(void *handle, const char *symbol);

static const char code[] = ".version 7.0\n.target sm_75\n.address_size 64\n" KERNEL("_Z5plainPf")
    KERNEL("_Z4nodePf") KERNEL("_Z6hiddenPf");

static CUcontext context;
static CUmodule module;
static CUstream stream;
static CUdeviceptr counter;

static void launch(__typeof__(cuLaunchKernel) *launcher, const char *name) {
    CUfunction function;
    CHECK(cuModuleGetFunction(&function, module, name));
    CHECK(launcher(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&counter}, NULL));
}

static void *launch_plainly(void *unused) {
    CHECK(cuCtxSetCurrent(context));
    for (volatile int i = 0; i < ROUNDS; i++) {
        launch(cuLaunchKernel, "_Z5plainPf");
    }
    return unused;
}

static void seen(void) {
    pthread_t thread;
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, stream));
    CHECK(pthread_create(&thread, NULL, launch_plainly, NULL));
    for (volatile int i = 0; i < ROUNDS; i++) {
        CHECK(cublasSscal(handle, 1, &(float){0.5F}, (float *)counter, 1));
    }
    CHECK(pthread_join(thread, NULL));
}

static void replayed(void) {
    CUgraph graph;
    CUgraphExec executable;
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(cuLaunchKernel, "_Z4nodePf");
    CHECK(cuStreamEndCapture(stream, &graph));
    CHECK(cuGraphInstantiate(&executable, graph, 0));
    for (volatile int i = 0; i < ROUNDS; i++) {
        CHECK(cuGraphLaunch(executable, stream));
    }
}

// The C library's own dlsym gives the driver's own function. The same kernel is launched both ways.
static void bypassed(void) {
    Dlsym *look_up = (Dlsym *)dlvsym(dlopen("libc.so.6", RTLD_NOW), "dlsym", "GLIBC_2.2.5");
    look_up =
        look_up ? look_up : (Dlsym *)dlvsym(dlopen("libdl.so.2", RTLD_NOW), "dlsym", "GLIBC_2.2.5");
    __typeof__(cuLaunchKernel) *unhooked =
        look_up(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");
    for (volatile int i = 0; i < ROUNDS; i++) {
        launch(cuLaunchKernel, "_Z5plainPf");
        launch(i < 3 ? unhooked : cuLaunchKernel, "_Z6hiddenPf");
    }
}

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(*size = 1 << 20);
    *most_records = 0;
}

static void take_buffer(CUcontext owner, uint32_t id, uint8_t *buffer, size_t size, size_t used) {
    (void)owner, (void)id, (void)size, (void)used;
    free(buffer);
}

// As a profiler inside the program does. The library is the one that --audit has loaded.
static void taken_over(void) {
    void *cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
    cupti = cupti ? cupti : dlopen("libcupti.so.12", RTLD_LAZY | RTLD_NOLOAD);
    int (*take_over)(void *, void *) =
        cupti ? dlsym(cupti, "cuptiActivityRegisterCallbacks") : NULL;
    CHECK(take_over ? take_over(give_buffer, take_buffer) : 0);
    launch_plainly(NULL);
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(seen), SCENARIO(replayed), SCENARIO(bypassed),
                                         SCENARIO(taken_over)};
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, code));
    CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    CHECK(cuMemAlloc(&counter, sizeof(float)));
    CHECK(cuMemsetD32(counter, 0, 1));
    int status = RUN_SCENARIO(scenarios, argc, argv);
    CHECK(cuCtxSynchronize());
    return status;
}
