// Modules, libraries and their kernels.
#include "tests/hardware/assumptions/assumptions.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_FUNCTIONS = 16
};

static CUfunction function_of(CUkernel kernel) {
    CUfunction function;
    NEED(cuKernelGetFunction(&function, kernel));
    return function;
}

void ptx_version(void) {
    CUfunction function = function_of(library_kernel(new_library(), "tell_architecture"));
    CUdeviceptr results = new_results();
    launch(function, 1, 0, NULL, results, 0);
    int compiled_for = read_result(results, 0), ptx, binary;
    NEED(cuFuncGetAttribute(&ptx, CU_FUNC_ATTRIBUTE_PTX_VERSION, function));
    NEED(cuFuncGetAttribute(&binary, CU_FUNC_ATTRIBUTE_BINARY_VERSION, function));
    expect(ptx == compiled_for, "a kernel for compute_%d has PTX version %d and binary version %d",
           compiled_for, ptx, binary);
}

// CUDA 12 has PTX 8, and CUDA 13 has PTX 9. So this is the PTX of the next major version.
void newer_ptx(void) {
    int version;
    NEED(cuDriverGetVersion(&version));
    int major = version / 1000 - 3;
    char ptx[128], log[512] = "";
    snprintf(ptx, sizeof ptx,
             ".version %d.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n",
             major);
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule module;
    CUresult status = cuModuleLoadDataEx(&module, ptx, 2, options, values);
    expect(status == CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "PTX %d.0 gives %s", major,
           status_name(status));
    note("the compiler's log begins: %.*s", (int)strcspn(log, "\n"), log);
}

void kernel_handle(void) {
    CUkernel kernel = library_kernel(new_library(), "store");
    const char *name = NULL;
    CUresult status = cuFuncGetName(&name, (CUfunction)kernel);
    expect(status || !name, "cuFuncGetName of a CUkernel gives %s and %s", status_name(status),
           !status && name ? "a name" : "no name");
    name = NULL;
    status = cuKernelGetName(&name, kernel);
    expect(!status && name, "cuKernelGetName gives %s and %s", status_name(status),
           !status && name ? name : "no name");
    size_t offset, size;
    int value;
    note("cuFuncGetParamInfo of a CUkernel gives %s",
         status_name(cuFuncGetParamInfo((CUfunction)kernel, 0, &offset, &size)));
    note("cuFuncGetAttribute of a CUkernel gives %s",
         status_name(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, (CUfunction)kernel)));
}

// A twin must reach the very variable that its original does.
void library_variables(void) {
    static const char *const names[] = {"plain_variable", "static_variable", "constant_variable"};
    CUkernel kernel = library_kernel(new_library(), "read_variable");
    CUmodule module;
    NEED(cuFuncGetModule(&module, function_of(kernel)));
    CUdeviceptr results = new_results();
    for (int i = 0; i < (int)(sizeof names / sizeof *names); i++) {
        CUdeviceptr address;
        CUresult status = cuModuleGetGlobal(&address, NULL, module, names[i]);
        expect(!status, "cuModuleGetGlobal of %s gives %s", names[i], status_name(status));
        if (!status) {
            int written = 100 + i;
            NEED(cuMemcpyHtoD(address, &written, sizeof written));
            launch((CUfunction)kernel, 1, 0, NULL, results, i);
            int read = read_result(results, 0);
            expect(read == written, "%d is written there, and the kernel reads %d", written, read);
        }
    }
}

// Functions that are enumerated are not loaded thereby.
static unsigned count_unloaded(CUmodule module) {
    CUfunction functions[MOST_FUNCTIONS];
    unsigned count, unloaded = 0;
    NEED(cuModuleGetFunctionCount(&count, module));
    count = count < MOST_FUNCTIONS ? count : MOST_FUNCTIONS;
    NEED(cuModuleEnumerateFunctions(functions, count, module));
    for (unsigned i = 0; i < count; i++) {
        CUfunctionLoadingState state;
        NEED(cuFuncIsLoaded(&state, functions[i]));
        unloaded += state != CU_FUNCTION_LOADING_STATE_LOADED;
    }
    return unloaded;
}

typedef struct {
    CUlibrary library;
    CUmodule module;
    unsigned unloaded;
} Loading;

static Loading start_loading(void) {
    CUmoduleLoadingMode mode;
    NEED(cuModuleGetLoadingMode(&mode));
    note("loading is %s", mode == CU_MODULE_LAZY_LOADING ? "lazy" : "eager");
    Loading loading = {.library = new_library()};
    NEED(cuLibraryGetModule(&loading.module, loading.library));
    loading.unloaded = count_unloaded(loading.module);
    return loading;
}

// Each call must name a kernel that no earlier one did.
static void expect_load(Loading *loading, const char *call) {
    unsigned before = loading->unloaded, after = count_unloaded(loading->module);
    expect(after < before || after == 0, "%u kernels are unloaded before %s, and %u after", before,
           call, after);
    loading->unloaded = after;
}

void load_by_resolving(void) {
    Loading loading = start_loading();
    CUfunction function;
    NEED(cuModuleGetFunction(&function, loading.module, "wait_for"));
    expect_load(&loading, "cuModuleGetFunction");
    function_of(library_kernel(loading.library, "store"));
    expect_load(&loading, "cuKernelGetFunction");
}

void load_by_attribute(void) {
    Loading loading = start_loading();
    int value;
    NEED(cuKernelGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS,
                              library_kernel(loading.library, "wait_for"), first_device()));
    expect_load(&loading, "cuKernelGetAttribute");
    NEED(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1024,
                              library_kernel(loading.library, "store"), first_device()));
    expect_load(&loading, "cuKernelSetAttribute");
}
