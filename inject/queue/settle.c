#include "inject/queue/settle.h"

#include "inject/queue/pending.h"
#include "inject/queue/streams.h"
#include "inject/system/clock.h"
#include "inject/system/driver.h"

enum {
    PATIENCE_SECONDS = 10,
    POLL_MICROSECONDS = 200
};

// A faulted or shut down context answers any query with its error, and is then given up.
static bool check_health(Context *context) {
    CUresult status = driver_enter(context->handle);
    if (status == CUDA_SUCCESS) {
        status = driver.StreamQuery(context->own_stream);
        driver_leave();
    }
    bool is_healthy = status == CUDA_SUCCESS || status == CUDA_ERROR_NOT_READY;
    if (!is_healthy) {
        context_fail(context, "finish its checks", status);
    }
    return is_healthy;
}

static void poll_once(Context *context) {
    check_health(context);
    clock_sleep_microseconds(POLL_MICROSECONDS);
    pending_collect();
}

static bool is_working(const Context *context) {
    return !context->failure && !context->destroyed;
}

void settle(Context *context) {
    size_t fewest = SIZE_MAX;
    double deadline = 0;
    flush_context(context);
    pending_collect();
    for (size_t left; is_working(context) && (left = pending_count(context)) > 0;) {
        double now = clock_seconds(CLOCK_MONOTONIC);
        if (left < fewest) {
            fewest = left;
            deadline = now + PATIENCE_SECONDS;
        } else if (now > deadline) {
            context_fail(context, "finish its checks", CUDA_ERROR_TIMEOUT);
        }
        poll_once(context);
    }
}

void settle_everywhere(void) {
    for (Context *context = contexts_first(); context; context = context->next) {
        settle(context);
    }
}

void settle_scans_of(Extent extent) {
    for (Context *context = contexts_first(); context; context = context->next) {
        while (is_working(context) && pending_may_overrun(context, extent)) {
            flush_context(context); // a scan's record is not read before an earlier probe's
            poll_once(context);
        }
    }
}

bool settle_has_faulted(Context *context) {
    return !context->destroyed && context->own_stream && !check_health(context);
}

void settle_faulted(void) {
    for (Context *context = contexts_first(); context; context = context->next) {
        if (pending_count(context) > 0 && settle_has_faulted(context)) {
            settle_give_up(context, NULL);
        }
    }
}

void settle_give_up(const Context *context, const char *reason) {
    const char *failure = context->failure;
    pending_collect();
    pending_abandon(context, failure ? failure : reason);
}
