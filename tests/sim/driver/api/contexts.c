// Creates, destroys, switches and queries contexts, the primary one included.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/work/stream.h"

enum {
    CONTEXT_API_VERSION = 3020
};

static unsigned primary_holders;

static Context *primary(void) {
    static Context *context;
    if (!context) {
        context = handle_new(HANDLE_CONTEXT, sizeof *context);
    }
    return context;
}

static Context *named_or_current(CUcontext context) {
    return context ? context : context_current();
}

static void tear_down(Context *context) {
    scheduler_wait_for_context(context);
    context->alive = false;
    stream_free_all(context);
    FOR_EACH_HANDLE(Module, module, HANDLE_MODULE) {
        if (module->context == context) {
            module_destroy(module);
        }
    }
    region_free_all(context);
}

static CUresult check_flags(unsigned flags, CUdevice device) {
    TRY(hardware_check_device(device));
    return flags & ~CU_CTX_FLAGS_MASK ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult primary_retain(CUcontext *context, CUdevice device) {
    TRY(hardware_check_device(device));
    TRY(ANSWER(context, primary()));
    if (!primary()->alive) {
        context_start(primary());
    }
    primary_holders++;
    return CUDA_SUCCESS;
}

CUresult primary_release(CUdevice device) {
    TRY(hardware_check_device(device));
    if (!primary_holders) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    return --primary_holders ? CUDA_SUCCESS : primary_reset(device);
}

CUresult primary_reset(CUdevice device) {
    TRY(hardware_check_device(device));
    if (primary()->alive) {
        tear_down(primary());
    }
    return CUDA_SUCCESS;
}

CUresult primary_set_flags(CUdevice device, unsigned flags) {
    TRY(check_flags(flags, device));
    primary()->flags = flags;
    return CUDA_SUCCESS;
}

CUresult primary_state(CUdevice device, unsigned *flags, int *active) {
    TRY(hardware_check_device(device));
    TRY(ANSWER(flags, primary()->flags));
    return ANSWER(active, primary()->alive);
}

CUresult contexts_create(CUcontext *created, unsigned flags, CUdevice device) {
    TRY(check_flags(flags, device));
    TRY(ANSWER(created, handle_new(HANDLE_CONTEXT, sizeof(Context))));
    (*created)->flags = flags;
    context_start(*created);
    return context_push(*created);
}

CUresult contexts_create_with_affinity(CUcontext *created, CUexecAffinityParam *affinity UNUSED,
                                       int count, unsigned flags, CUdevice device) {
    return count ? gate_unsupported("execution affinity") : contexts_create(created, flags, device);
}

#if CUDA_VERSION >= 12050
CUresult contexts_create_with_params(CUcontext *created, CUctxCreateParams *params, unsigned flags,
                                     CUdevice device) {
    if (params && params->cigParams) {
        return gate_unsupported("a graphics context");
    }
    return contexts_create_with_affinity(created, NULL, params ? params->numExecAffinityParams : 0,
                                         flags, device);
}
#endif

CUresult contexts_destroy(CUcontext context) {
    TRY(context_check_alive(context));
    if (context == primary()) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    tear_down(context);
    if (context_current() == context) {
        context_pop();
    }
    return CUDA_SUCCESS;
}

CUresult contexts_push(CUcontext context) {
    return handle_find(context, HANDLE_CONTEXT) ? context_push(context)
                                                : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult contexts_pop(CUcontext *context) {
    Context *popped = context_pop();
    ANSWER_IF_ASKED(context, popped);
    return popped ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult contexts_set_current(CUcontext context) {
    if (context && !handle_find(context, HANDLE_CONTEXT)) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    context_pop();
    return context ? context_push(context) : CUDA_SUCCESS;
}

CUresult contexts_get_current(CUcontext *context) {
    return ANSWER(context, context_current());
}

CUresult contexts_device(CUdevice *device, CUcontext context) {
    TRY(context_check_alive(named_or_current(context)));
    return ANSWER(device, 0);
}

CUresult contexts_current_device(CUdevice *device) {
    return contexts_device(device, NULL);
}

CUresult contexts_id(CUcontext context, unsigned long long *id) {
    TRY(context_check_alive(named_or_current(context)));
    return ANSWER(id, named_or_current(context)->id);
}

CUresult contexts_api_version(CUcontext context, unsigned *version) {
    TRY(context_check_alive(named_or_current(context)));
    return ANSWER(version, CONTEXT_API_VERSION);
}

CUresult contexts_flags(unsigned *flags) {
    return ANSWER(flags, context_current()->flags);
}

CUresult contexts_synchronize(CUcontext context) {
    context = named_or_current(context);
    TRY(context_check_alive(context));
    TRY(capture_check_context_wait(context));
    scheduler_wait_for_context(context);
    return context->fault;
}

CUresult contexts_synchronize_current(void) {
    return contexts_synchronize(NULL);
}

static CUresult check_limit(CUlimit limit) {
    return limit < COUNT_OF(context_current()->limits) ? CUDA_SUCCESS
                                                       : CUDA_ERROR_UNSUPPORTED_LIMIT;
}

CUresult contexts_limit(size_t *value, CUlimit limit) {
    TRY(check_limit(limit));
    return ANSWER(value, context_current()->limits[limit]);
}

CUresult contexts_set_limit(CUlimit limit, size_t value) {
    TRY(check_limit(limit));
    context_current()->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult contexts_cache_config(CUfunc_cache *config) {
    return ANSWER(config, context_current()->cache_config);
}

CUresult contexts_set_cache_config(CUfunc_cache config) {
    context_current()->cache_config = config;
    return CUDA_SUCCESS;
}

CUresult contexts_priority_range(int *least, int *greatest) {
    ANSWER_IF_ASKED(least, 0);
    ANSWER_IF_ASKED(greatest, GREATEST_PRIORITY);
    return CUDA_SUCCESS;
}
