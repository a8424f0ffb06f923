// Uses calls that are newer than the toolkit, which it finds by the route that ROUTE names.
#include <dlfcn.h>
#include <math.h>
#include <unistd.h>

#include "inject/system/newer_calls.h"
#include "tests/programs/support.h"

// void root(float *out, const float *in) { *out = sqrtf(*in); }
static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry _Z4rootPfPKf(.param .u64 out, .param .u64 in) {\n"
                          "    .reg .u64 %out, %in; .reg .f32 %v;\n"
                          "    ld.param.u64 %out, [out];\n"
                          "    ld.param.u64 %in, [in];\n"
                          "    ld.global.f32 %v, [%in];\n"
                          "    sqrt.rn.f32 %v, %v;\n"
                          "    st.global.f32 [%out], %v;\n"
                          "    ret;\n"
                          "}\n";

// Only the simulator has these.
__attribute__((weak)) extern __typeof__(cuLaunchKernel) cuLaunchOfTheFuture;
__attribute__((weak)) extern __typeof__(cuMemcpyDtoDAsync) cuMemcpyOfTheFuture;

static CUfunction root;
static CUstream stream;
static CUdeviceptr first, second, third;

static void *exported(const char *symbol) {
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
    CHECK(function == NULL);
    return function;
}

static void *find(const char *name, void *linked) {
    const char *route = getenv("ROUTE");
    if (route && strcmp(route, "version") == 0) {
        CHECK(cuGetProcAddress(name, &linked, 12040, 0, NULL));
    }
    if (route && strcmp(route, "next") == 0) {
        return dlsym(RTLD_NEXT, name);
    }
    return route && strcmp(route, "dlsym") == 0 ? exported(name) : linked;
}

static void launch_root(PFN_cuLaunchKernel_v4000 launch, CUdeviceptr out, CUdeviceptr in) {
    CHECK(launch(root, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&out, &in}, NULL));
}

static void upload(float value) {
    CHECK(cuMemcpyHtoD(first, &value, sizeof value));
    CHECK(cuCtxSynchronize());
}

static void show(CUdeviceptr address) {
    float value;
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuMemcpyDtoH(&value, address, sizeof value));
    printf("%g\n", fabsf(value));
}

static void only_looks_up(void) {
    upload(16);
    CHECK(!find("cuLaunchOfTheFuture", cuLaunchOfTheFuture));
    CHECK(!find("cuMemcpyOfTheFuture", cuMemcpyOfTheFuture));
    launch_root(cuLaunchKernel, second, first);
    show(second);
}

static void unknown_launch(void) {
    upload(16);
    launch_root(cuLaunchKernel, second, first);
    launch_root(find("cuLaunchOfTheFuture", cuLaunchOfTheFuture), third, second);
    show(third);
}

static void unknown_copy(void) {
    upload(16);
    launch_root(cuLaunchKernel, second, first);
    PFN_cuMemcpyDtoDAsync_v3020 copy = find("cuMemcpyOfTheFuture", cuMemcpyOfTheFuture);
    CHECK(copy(third, second, sizeof(float), stream));
    show(third);
}

#if CUDA_VERSION >= 12080
static void copies_with_attributes(void) {
    upload(-1);
    launch_root(cuLaunchKernel, second, first);
    CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    PFN_cuMemcpyWithAttributesAsync_v13020 copy = exported("cuMemcpyWithAttributesAsync");
    CHECK(copy(third, second, sizeof(float), &attributes, stream));
    CUDA_MEMCPY3D_BATCH_OP box = {
        .src = {.type = CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr.ptr = third},
        .dst = {.type = CU_MEMCPY_OPERAND_TYPE_POINTER, .op.ptr.ptr = first},
        .extent = {sizeof(float), 1, 1},
        .srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    PFN_cuMemcpy3DWithAttributesAsync_v13020 copy_box = exported("cuMemcpy3DWithAttributesAsync");
    CHECK(copy_box(&box, 0, stream));
    launch_root(cuLaunchKernel, second, first);
    show(second);
}
#endif

static void leave(void *unused) {
    (void)unused;
    _exit(0);
}

// The probe's result reaches the host only if it was sent ahead of the host function.
static void ends_in_a_host_function(void) {
    upload(16);
    launch_root(cuLaunchKernel, second, first);
    PFN_cuLaunchHostFunc_v13010 launch = exported("cuLaunchHostFunc_v2");
    CHECK(launch(stream, leave, NULL, 0));
    pause();
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        SCENARIO(only_looks_up),
        SCENARIO(unknown_launch),
        SCENARIO(unknown_copy),
#if CUDA_VERSION >= 12080
        SCENARIO(copies_with_attributes),
#endif
        SCENARIO(ends_in_a_host_function),
    };
    CUcontext context;
    CUmodule module;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&root, module, "_Z4rootPfPKf"));
    CHECK(cuMemAlloc(&first, sizeof(float)));
    CHECK(cuMemAlloc(&second, sizeof(float)));
    CHECK(cuMemAlloc(&third, sizeof(float)));
    return RUN_SCENARIO(scenarios, argc, argv);
}
