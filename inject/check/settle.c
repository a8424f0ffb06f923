#include "inject/check/settle.h"

#include "inject/check/flush.h"
#include "inject/check/pending.h"
#include "inject/system/clock.h"
#include "inject/system/driver.h"

enum {
    PATIENCE_SECONDS = 10,
    POLL_MICROSECONDS = 200
};

// A faulted or shut down context answers any query with its error.
static CUresult context_health(const Context *context) {
    CUstreamCaptureMode mode;
    CUresult status = driver_enter(context->handle, &mode);
    if (status == CUDA_SUCCESS) {
        status = driver.StreamQuery(context->own_stream);
        driver_leave(mode);
    }
    return status == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : status;
}

void settle(Context *context, Extent extent) {
    size_t fewest = SIZE_MAX;
    double deadline = 0;
    flush_context(context);
    while (!context->failure && !context->destroyed) {
        pending_collect();
        if (pending_count(context, extent) == 0) {
            return;
        }
        size_t left = pending_count(context, ALL_MEMORY);
        double now = clock_seconds(CLOCK_MONOTONIC);
        if (left < fewest) {
            fewest = left;
            deadline = now + PATIENCE_SECONDS;
        }
        CUresult status = now > deadline ? CUDA_ERROR_TIMEOUT : context_health(context);
        if (status != CUDA_SUCCESS) {
            context_fail(context, "finish its checks", status);
        }
        clock_sleep_microseconds(POLL_MICROSECONDS);
    }
}

void settle_everywhere(Extent extent) {
    for (Context *context = contexts_first(); context; context = context->next) {
        settle(context, extent);
    }
}

void settle_faulted(void) {
    for (Context *context = contexts_first(); context; context = context->next) {
        if (context->destroyed || pending_count(context, ALL_MEMORY) == 0) {
            continue;
        }
        CUresult status = context_health(context);
        if (status != CUDA_SUCCESS) {
            context_fail(context, "finish its checks", status);
            settle_give_up(context, NULL);
        }
    }
}

void settle_give_up(const Context *context, const char *reason) {
    const char *failure = context->failure;
    pending_collect();
    pending_abandon(context, failure ? failure : reason);
}
