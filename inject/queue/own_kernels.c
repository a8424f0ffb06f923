#include "inject/queue/own_kernels.h"

#include <stdlib.h>

#include "inject/images/image.h"
#include "inject/system/compiler.h"
#include "inject/system/driver.h"
#include "inject/system/interned.h"
#include "inject/system/log.h"
#include "kernels/relay.h"

enum {
    VERSIONS_PER_MAJOR = 1000
};

// Getting a function loads it even under lazy loading, so no later launch waits for that.
static CUresult get_functions(Context *context, CUmodule module) {
    CUresult status;
    if ((status = driver.ModuleGetFunction(&context->scan, module, SCAN_KERNEL_NAME)) ||
        (status = driver.ModuleGetFunction(&context->relay, module, RELAY_KERNEL_NAME))) {
        return status;
    }
    return driver.ModuleGetFunction(&context->flush, module, FLUSH_KERNEL_NAME);
}

// NVIDIA promises that machine code runs on an older driver only within one major version.
static bool load_as_built(Context *context) {
    int version = 0;
    driver.DriverGetVersion(&version);
    if (version / VERSIONS_PER_MAJOR < CUDA_VERSION / VERSIONS_PER_MAJOR) {
        log_info("firstnan's machine code is from CUDA %d, which is too new for this driver",
                 CUDA_VERSION / VERSIONS_PER_MAJOR);
        return false;
    }
    CUmodule module;
    CUresult status;
    if ((status = driver.ModuleLoadData(&module, scan_fatbin)) ||
        (status = get_functions(context, module))) {
        log_info("the driver refused firstnan's kernels as built: %s", driver_status_name(status));
    }
    return status == CUDA_SUCCESS;
}

static int architecture_of(CUdevice device) {
    int major = 0, minor = 0;
    driver.DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    driver.DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return 10 * major + minor;
}

static const char *load_from_ptx(Context *context, const Image *image) {
    int architecture = architecture_of(context->device);
    int virtual_arch = image_newest_ptx(image, architecture);
    if (!virtual_arch) {
        return interned_format("this build has no code for sm_%d; build firstnan with "
                               "-Dgpu_architectures=%d and a toolkit that knows that GPU",
                               architecture, architecture);
    }
    ImagePtx ptx;
    const char *failure;
    if (!image_ptx(image, virtual_arch, &ptx, &failure)) {
        return failure;
    }
    log_info("compiling firstnan's kernels from their PTX for compute_%d", virtual_arch);
    CUmodule module;
    failure = compiler_load("firstnan's kernels", "firstnan's kernels", ptx.text,
                            &(CompilerOptions){0}, &module);
    free(ptx.text);
    if (failure) {
        return failure;
    }
    CUresult status = get_functions(context, module);
    return status ? driver_status_name(status) : NULL;
}

const char *own_kernels_load(Context *context) {
    if (load_as_built(context)) {
        return NULL;
    }
    Image *image = image_read(scan_fatbin, IMAGE_SIZE_UNKNOWN);
    const char *failure = image ? load_from_ptx(context, image) : "it ran out of host memory";
    image_free(image);
    return failure;
}
