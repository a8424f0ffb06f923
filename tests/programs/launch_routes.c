// Launches one kernel by every combination of launch call, default-stream flavour, kind of handle,
// way of passing arguments and stream, finding the call by the route that the scenario names.
// Each launch stores a NaN into fresh memory, and the program prints how many it made.
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

#include "tests/programs/support.h"

// void put(int index, float *out, float value) { out[index] = value / value; }
static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry _Z3putiPff(.param .u32 index, .param .u64 out,\n"
                          "                           .param .f32 value) {\n"
                          "    .reg .u64 %base, %offset; .reg .u32 %i; .reg .f32 %v;\n"
                          "    ld.param.u32 %i, [index];\n"
                          "    ld.param.u64 %base, [out];\n"
                          "    ld.param.f32 %v, [value];\n"
                          "    cvta.to.global.u64 %base, %base;\n"
                          "    mul.wide.u32 %offset, %i, 4;\n"
                          "    add.u64 %base, %base, %offset;\n"
                          "    div.rn.f32 %v, %v, %v;\n"
                          "    st.global.f32 [%base], %v;\n"
                          "    ret;\n"
                          "}\n";

// The header declares these only under other names.
extern __typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;
extern __typeof__(cuLaunchKernelEx) cuLaunchKernelEx_ptsz;
extern __typeof__(cuLaunchCooperativeKernel) cuLaunchCooperativeKernel_ptsz;

typedef enum {
    PLAIN,
    EXTENDED,
    COOPERATIVE
} Form;

typedef struct {
    Form form;
    const char *name;
    int version;
    bool per_thread;
    void *linked;
} Entry;

static const Entry entries[] = {
    {PLAIN, "cuLaunchKernel", 4000, false, cuLaunchKernel},
    {PLAIN, "cuLaunchKernel", 7000, true, cuLaunchKernel_ptsz},
    {EXTENDED, "cuLaunchKernelEx", 11060, false, cuLaunchKernelEx},
    {EXTENDED, "cuLaunchKernelEx", 11060, true, cuLaunchKernelEx_ptsz},
    {COOPERATIVE, "cuLaunchCooperativeKernel", 9000, false, cuLaunchCooperativeKernel},
    {COOPERATIVE, "cuLaunchCooperativeKernel", 9000, true, cuLaunchCooperativeKernel_ptsz},
};

static CUmodule module;
static CUlibrary library;
static CUfunction handles[2];
static CUstream streams[4] = {NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
static int launches;

static void launch(Form form, void *call, CUfunction handle, CUstream stream, bool packed) {
    struct {
        int index;
        CUdeviceptr out;
        float value;
    } arguments = {.index = 5, .value = 0};
    CHECK(cuMemAlloc(&arguments.out, 8 * sizeof(float)));
    CHECK(cuMemsetD32(arguments.out, 0, 8));
    CHECK(cuCtxSynchronize());

    size_t size = offsetof(__typeof__(arguments), value) + sizeof arguments.value;
    void *pointers[] = {&arguments.index, &arguments.out, &arguments.value};
    void *options[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE,
                       &size, CU_LAUNCH_PARAM_END};
    void **each = packed ? NULL : pointers;
    void **extra = packed ? options : NULL;
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, stream, NULL, 0};
    if (form == PLAIN) {
        CHECK(((PFN_cuLaunchKernel_v4000)call)(handle, 1, 1, 1, 1, 1, 1, 0, stream, each, extra));
    } else if (form == EXTENDED) {
        CHECK(((PFN_cuLaunchKernelEx_v11060)call)(&config, handle, each, extra));
    } else {
        CHECK(((PFN_cuLaunchCooperativeKernel_v9000)call)(handle, 1, 1, 1, 1, 1, 1, 0, stream,
                                                          pointers));
    }
    CHECK(cuCtxSynchronize());
    CHECK(cuMemFree(arguments.out));
    launches++;
}

static void launch_all(void *(*find)(const Entry *)) {
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        void *call = find(&entries[i]);
        CHECK(call == NULL);
        for (int choice = 0; choice < 2 * 2 * 4; choice++) {
            launch(entries[i].form, call, handles[choice % 2], streams[choice / 4], choice & 2);
        }
    }
    printf("%d\n", launches);
}

static void *find_linked(const Entry *entry) {
    return entry->linked;
}

static void *find_by_dlsym(const Entry *entry) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s", entry->name, entry->per_thread ? "_ptsz" : "");
    void *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL), symbol);
    CHECK(dlerror() != NULL);
    return found;
}

static cuuint64_t flags_of(const Entry *entry) {
    return entry->per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                             : CU_GET_PROC_ADDRESS_DEFAULT;
}

static void *find_by_version(const Entry *entry) {
    void *found;
    CHECK(cuGetProcAddress(entry->name, &found, entry->version, flags_of(entry), NULL));
    return found;
}

// Through the older cuGetProcAddress, found by itself, and at the toolkit's version.
static void *find_by_toolkit_version(const Entry *entry) {
    void *older, *found;
    CHECK(cuGetProcAddress("cuGetProcAddress", &older, 11030, 0, NULL));
    CHECK(((PFN_cuGetProcAddress_v11030)older)(entry->name, &found, 12040, flags_of(entry)));
    return found;
}

static void linked(void) {
    launch_all(find_linked);
}

static void by_dlsym(void) {
    launch_all(find_by_dlsym);
}

static void by_version(void) {
    launch_all(find_by_version);
}

static void by_toolkit_version(void) {
    launch_all(find_by_toolkit_version);
}

static void from_enumerated_handles(void) {
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleEnumerateFunctions(&handles[0], 1, module));
    CHECK(cuFuncLoad(handles[0]));
    CHECK(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuLibraryEnumerateKernels((CUkernel *)&handles[1], 1, library));
    launch_all(find_linked);
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(linked), SCENARIO(from_enumerated_handles),
                                         SCENARIO(by_dlsym), SCENARIO(by_version),
                                         SCENARIO(by_toolkit_version)};
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&streams[3], CU_STREAM_NON_BLOCKING));
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&handles[0], module, "_Z3putiPff"));
    CHECK(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuLibraryGetKernel((CUkernel *)&handles[1], library, "_Z3putiPff"));
    return RUN_SCENARIO(scenarios, argc, argv);
}
