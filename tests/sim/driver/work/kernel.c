// Gives a kernel its context's view of memory, and turns its outcome into a driver error.
#include "tests/sim/driver/work/kernel.h"

#include "tests/sim/common/trace.h"
#include "tests/sim/driver/core/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    NativeDevice device; // first, so that a native kernel's calls lead back here
    Context *context;
    PtxStatus status;
    PtxCounters counters;
    PtxMessage error;
} Run;

static const CUresult errors[] = {
    [PTX_OK] = CUDA_SUCCESS,
    [PTX_ILLEGAL_ADDRESS] = CUDA_ERROR_ILLEGAL_ADDRESS,
    [PTX_MISALIGNED_ADDRESS] = CUDA_ERROR_MISALIGNED_ADDRESS,
    [PTX_ASSERT] = CUDA_ERROR_ASSERT,
    [PTX_TRAP] = CUDA_ERROR_LAUNCH_FAILED,
    [PTX_DEADLOCK] = CUDA_ERROR_LAUNCH_TIMEOUT,
    [PTX_UNSUPPORTED] = CUDA_ERROR_ILLEGAL_INSTRUCTION,
};

CUresult kernel_check_loaded(const KernelWork *kernel) {
    const Function *function = handle_find(kernel->function, HANDLE_FUNCTION);
    return function && function->handle.id == kernel->function_id ? CUDA_SUCCESS
                                                                  : CUDA_ERROR_INVALID_HANDLE;
}

void kernel_count(KernelWork *kernel) {
    static uint64_t matching_launches;
    Function *function = kernel->function;
    if (!function->stats) {
        function->stats = stats_of_kernel(function->info.name);
    }
    function->stats->launches++;
    kernel->correlation = trace_correlation();
    kernel->is_node = strstr(gate_call.name, "Graph");
    kernel->launch.plant_nan = settings.plant_text &&
                               strstr(function->info.name, settings.plant_text) &&
                               ++matching_launches == settings.plant_launch;
}

static void fail(Run *run, PtxStatus status, uint64_t address, size_t size) {
    if (!run->device.failed) {
        run->device.failed = true;
        run->status = status;
        snprintf(run->error.text, sizeof run->error.text, "%s access of %zu bytes at 0x%" PRIx64,
                 status == PTX_MISALIGNED_ADDRESS ? "misaligned" : "illegal", size, address);
    }
}

static bool may_access(Run *run, uint64_t address, size_t size, size_t alignment) {
    if (address % alignment != 0) {
        fail(run, PTX_MISALIGNED_ADDRESS, address, size);
    }
    return !run->device.failed;
}

static void native_read(NativeDevice *device, uint64_t address, void *to, size_t size,
                        size_t alignment) {
    Run *run = (Run *)device;
    run->counters.global_bytes_read += size;
    if (!may_access(run, address, size, alignment) ||
        !region_read(run->context, address, to, size)) {
        fail(run, PTX_ILLEGAL_ADDRESS, address, size);
        memset(to, 0, size);
    }
}

static void native_write(NativeDevice *device, uint64_t address, const void *from, size_t size,
                         size_t alignment) {
    Run *run = (Run *)device;
    run->counters.global_bytes_written += size;
    if (!may_access(run, address, size, alignment) ||
        !region_write(run->context, address, from, size)) {
        fail(run, PTX_ILLEGAL_ADDRESS, address, size);
    }
}

static bool resolve(void *owner, uint64_t address, PtxSpan *span) {
    return region_resolve(owner, address, span);
}

CUresult kernel_run(const KernelWork *kernel, const void *params, Context *context) {
    const Function *function = kernel->function;
    PtxLaunch launch = kernel->launch;
    launch.params = params;
    // The same for every launch, so that a tool's added launches cannot change a program's sums.
    launch.seed = settings.seed;
    Run run = {.device = {native_read, native_write, .plant_nan = launch.plant_nan},
               .context = context};

    gate_unlock();
    int64_t start = gate_nanoseconds();
    if (function->native) {
        function->native->run(&run.device, params);
        run.counters.planted = launch.plant_nan && !run.device.plant_nan;
    } else {
        PtxMemory memory = {.owner = context, .resolve = resolve};
        run.status = ptx_run(function->ptx, &launch, &memory, &run.counters, &run.error);
    }
    trace_kernel(kernel->correlation, function->info.name, kernel->is_node,
                 gate_nanoseconds() - start);
    gate_lock();

    stats_add(&function->stats->counters, &run.counters);
    if (run.status != PTX_OK) {
        sim_complain("kernel %s failed: %s", function->info.name, run.error.text);
    }
    return errors[run.status];
}
