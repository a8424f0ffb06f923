// The route that NVIDIA's runtime was measured to take: dlopen, one dlsym, then cuGetProcAddress.
#include "tests/sim/common/link.h"

#include "tests/sim/common/support.h"

#include <dlfcn.h>
#include <pthread.h>

Driver link_legacy, link_per_thread;

static void *library;
static PFN_cuGetProcAddress_v12000 get_address;
static bool incomplete;
static CUresult outcome = CUDA_ERROR_NOT_INITIALIZED;

static void *ask(const char *name, int version, cuuint64_t flags) {
    void *function = NULL;
    CUdriverProcAddressQueryResult status;
    return get_address(name, &function, version, flags, &status) == CUDA_SUCCESS ? function : NULL;
}

static void *require(const char *name, int version, cuuint64_t flags) {
    void *function = ask(name, version, flags);
    if (!function) {
        sim_complain("the driver has no %s for version %d", name, version);
        incomplete = true;
    }
    return function;
}

static void resolve_tables(void) {
    ask("", 0, 0);
    ask("cuGetProcAddress", 11030, 0);
    link_legacy.cuGetProcAddress = require("cuGetProcAddress", 12000, 0);
    if (incomplete) {
        return;
    }
    get_address = link_per_thread.cuGetProcAddress = link_legacy.cuGetProcAddress;
#define REQUEST(name, version) link_legacy.name = link_per_thread.name = require(#name, version, 0);
#define STREAM_REQUEST(name, version, per_thread_version)                                          \
    link_legacy.name = require(#name, version, 0);                                                 \
    link_per_thread.name =                                                                         \
        require(#name, per_thread_version, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
#define SPARE_REQUEST(name, version, flags) ask(#name, version, flags);
#include "tests/sim/common/requests.def"
}

static void open_once(void) {
    library = dlopen("libcuda.so.1", RTLD_NOW);
    get_address = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!get_address) {
        sim_complain("cannot load the driver: %s", dlerror());
        return;
    }
    resolve_tables();
    int version = 0;
    if (!incomplete && link_legacy.cuDriverGetVersion(&version) == CUDA_SUCCESS) {
        outcome = link_legacy.cuInit(0);
    }
}

CUresult link_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_once);
    return outcome;
}

CUdevice link_device(void) {
    CUdevice device = 0;
    return link_legacy.cuCtxGetDevice(&device) == CUDA_SUCCESS ? device : 0;
}

CUresult link_enter_context(void) {
    CUcontext current = NULL;
    CUcontext primary = NULL;
    unsigned version = 0;
    TRY(link_open());
    TRY(link_legacy.cuCtxGetCurrent(&current));
    if (current && link_legacy.cuCtxGetApiVersion(current, &version) == CUDA_SUCCESS) {
        return CUDA_SUCCESS;
    }
    // This also revives it after a reset.
    TRY(link_legacy.cuDevicePrimaryCtxRetain(&primary, link_device()));
    if (current) {
        return current == primary ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }
    return link_legacy.cuCtxSetCurrent(primary);
}

void *link_symbol(const char *name) {
    return dlsym(library, name);
}
