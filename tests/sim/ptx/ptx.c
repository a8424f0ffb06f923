// The interpreter's entry points. The folders beside this file are its stages, and each includes
// only from those before it:
//
//   base          allocation, failures, types and float formats
//   syntax        tokens, declarations and statements
//   module        symbols, variables and the layout of kernels
//   machine       executable code, the state of a launch, and memory
//   decode        modifiers and operands
//   instructions  one file a family, each decoder beside its handlers
//   lower         turns a function's text into code, at the first launch that needs it
//   run           schedules blocks, warps and diverged lanes
#include "tests/sim/ptx/ptx.h"

#include "tests/sim/ptx/module/layout.h"
#include "tests/sim/ptx/run/grid.h"

#include <errno.h>
#include <fenv.h>
#include <stdlib.h>

typedef struct {
    PtxModule *module;
    const char *text;
    const PtxMemory *memory;
    Failure failure;
} Load;

static void load_module(void *argument) {
    Load *load = argument;
    module_parse(load->module, load->text, load->memory, &load->failure);
    layout_kernels(load->module);
}

PtxModule *ptx_load(const char *text, const PtxMemory *memory, PtxMessage *error) {
    Load load = {.module = calloc(1, sizeof(PtxModule)), .text = text, .memory = memory};
    if (!load.module) {
        *error = (PtxMessage){"no memory for a module"};
        return NULL;
    }
    pthread_mutex_init(&load.module->lock, NULL);
    if (failure_catch(&load.failure, load_module, &load) != PTX_OK) {
        *error = load.failure.message;
        ptx_unload(load.module);
        return NULL;
    }
    return load.module;
}

void ptx_unload(PtxModule *module) {
    if (module) {
        pthread_mutex_destroy(&module->lock);
        bump_release(&module->allocator);
        free(module);
    }
}

size_t ptx_kernel_count(const PtxModule *module) {
    return module->kernel_count;
}

const PtxKernel *ptx_kernel_at(const PtxModule *module, size_t index) {
    return index < module->kernel_count ? &module->kernels[index] : NULL;
}

const PtxKernelInfo *ptx_kernel_info(const PtxKernel *kernel) {
    return &kernel->info;
}

bool ptx_find_variable(const PtxModule *module, const char *name, PtxSpan *span) {
    const Symbol *symbol = lookup_find(module->by_name, text_of(name));
    if (!symbol || symbol->span.size == 0) {
        return false;
    }
    *span = symbol->span;
    return true;
}

static void run_launch(void *launch) {
    grid_run(launch);
}

PtxStatus ptx_run(const PtxKernel *kernel, const PtxLaunch *launch, const PtxMemory *memory,
                  PtxCounters *counters, PtxMessage *error) {
    // The calling thread's rounding mode and flush-to-zero must not reach the kernel, nor the
    // kernel's exceptions and errno the caller.
    int caller_errno = errno;
    fenv_t caller_environment;
    fegetenv(&caller_environment);
    fesetenv(FE_DFL_ENV);

    Launch state = {.kernel = kernel, .request = launch, .memory = memory};
    PtxStatus status = failure_catch(&state.failure, run_launch, &state);
    *counters = state.counters;
    if (status != PTX_OK) {
        *error = state.failure.message;
    }
    bump_release(&state.allocator);

    fesetenv(&caller_environment);
    errno = caller_errno;
    return status;
}
