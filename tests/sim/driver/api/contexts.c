// Creates, destroys, switches and queries contexts, the primary one included.
#include "tests/sim/driver/api/calls.h"
#include "tests/sim/driver/core/hardware.h"
#include "tests/sim/driver/work/stream.h"

enum {
    CONTEXT_API_VERSION = 3020
};

static unsigned primary_holders[MAX_DEVICES];

static Context *primary(CUdevice device) {
    static Context *contexts[MAX_DEVICES];
    if (!contexts[device]) {
        contexts[device] = handle_new(HANDLE_CONTEXT, sizeof(Context));
        contexts[device]->device = device;
        contexts[device]->is_primary = true;
    }
    return contexts[device];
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
    FOR_EACH_HANDLE(Context, other, HANDLE_CONTEXT) {
        int place = context_find_peer(other, context->id);
        if (place >= 0) {
            other->peers[place] = 0;
        }
    }
}

static CUresult check_flags(unsigned flags, CUdevice device) {
    TRY(hardware_check_device(device));
    return flags & ~CU_CTX_FLAGS_MASK ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult primary_retain(CUcontext *context, CUdevice device) {
    TRY(hardware_check_device(device));
    TRY(ANSWER(context, primary(device)));
    if (!primary(device)->alive) {
        context_start(primary(device));
    }
    primary_holders[device]++;
    return CUDA_SUCCESS;
}

CUresult primary_release(CUdevice device) {
    TRY(hardware_check_device(device));
    if (!primary_holders[device]) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    return --primary_holders[device] ? CUDA_SUCCESS : primary_reset(device);
}

CUresult primary_reset(CUdevice device) {
    TRY(hardware_check_device(device));
    if (primary(device)->alive) {
        tear_down(primary(device));
    }
    return CUDA_SUCCESS;
}

CUresult primary_set_flags(CUdevice device, unsigned flags) {
    TRY(check_flags(flags, device));
    primary(device)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult primary_state(CUdevice device, unsigned *flags, int *active) {
    TRY(hardware_check_device(device));
    TRY(ANSWER(flags, primary(device)->flags));
    return ANSWER(active, primary(device)->alive);
}

CUresult contexts_create(CUcontext *created, unsigned flags, CUdevice device) {
    TRY(check_flags(flags, device));
    TRY(ANSWER(created, handle_new(HANDLE_CONTEXT, sizeof(Context))));
    (*created)->device = device;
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
    if (context->is_primary) {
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

// A primary context keeps its device through a reset.
CUresult contexts_device(CUdevice *device, CUcontext context) {
    context = named_or_current(context);
    if (!handle_find(context, HANDLE_CONTEXT) || !context->is_primary) {
        TRY(context_check_alive(context));
    }
    return ANSWER(device, context->device);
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

// The grant is one way: the current context's kernels may reach the peer's memory.
CUresult contexts_enable_peer(CUcontext peer, unsigned flags) {
    Context *context = context_current();
    TRY(context_check_alive(peer));
    if (flags) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (peer->device == context->device) {
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    }
    if (context_find_peer(context, peer->id) >= 0) {
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    }
    int place = context_find_peer(context, 0);
    if (place < 0) {
        return CUDA_ERROR_TOO_MANY_PEERS;
    }
    context->peers[place] = peer->id;
    return CUDA_SUCCESS;
}

CUresult contexts_disable_peer(CUcontext peer) {
    TRY(context_check_alive(peer));
    int place = context_find_peer(context_current(), peer->id);
    if (place < 0) {
        return CUDA_ERROR_PEER_ACCESS_NOT_ENABLED;
    }
    scheduler_wait_for_context(context_current());
    context_current()->peers[place] = 0;
    return CUDA_SUCCESS;
}
