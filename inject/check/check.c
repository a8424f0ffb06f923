#include "inject/check/check.h"

#include "inject/system/driver.h"

// A CUkernel may be launched on a stream of another context than the current one.
static CUresult launch_in_context(Check *check) {
    const Context *context = check->stream.context;
    CUcontext current;
    CUresult status = driver.CtxGetCurrent(&current);
    bool must_switch = status == CUDA_SUCCESS && current != context->handle;
    if (status || (must_switch && (status = driver.CtxPushCurrent(context->handle)))) {
        return status;
    }
    status = driver.LaunchKernel(context->scan, check->plan.blocks, 1, 1, check->plan.threads, 1, 1,
                                 0, check->stream.handle, (void *[]){&check->plan.launch}, NULL);
    if (must_switch) {
        driver.CtxPopCurrent(&current);
    }
    return status;
}

// After a failure the lane's workspace is in an unknown state, so the context is given up.
static void launch_scan(Check *check, ScanMode mode) {
    Context *context = check->stream.context;
    check->plan.launch.mode = mode;
    CUresult status = context->failure ? CUDA_SUCCESS : launch_in_context(check);
    if (status != CUDA_SUCCESS) {
        context_fail(context, "launch a scan", status);
    }
}

static Pending *try_reserve(Check *check) {
    Context *context = check->stream.context;
    check->lane = lanes_acquire(&context->lanes, check->stream.key);
    return check->lane ? pending_reserve(context, check->lane) : NULL;
}

static void reserve(Check *check) {
    check->pending = try_reserve(check);
    if (!check->pending) {
        pending_collect();
        check->pending = try_reserve(check);
    }
    if (!check->pending) {
        op_mark_unchecked(&check->op, check->lane ? "too many operators were in flight at once"
                                                  : "more than 128 streams were busy at once");
    }
}

void check_begin(Check *check) {
    Op *op = &check->op;
    check->pending = NULL;
    if (check->stream.unusable) {
        op->unchecked = check->stream.unusable;
    } else if (op->output_count > 0) {
        reserve(check);
    }
    if (!check->pending) {
        return;
    }
    scan_plan(&check->plan, op->outputs, op->output_count, check->stream.context->multiprocessors,
              check->lane->place_map_words);
    check->plan.launch.workspace = check->lane->workspace;
    check->plan.launch.place_map = check->lane->place_map;
    pthread_mutex_lock(&check->lane->queueing);
    if (op->method == METHOD_INFERRED) {
        launch_scan(check, SCAN_BEFORE);
    }
}

// The second scan runs even if the op did not, since it clears what the first one marked.
void check_end(Check *check, bool ran) {
    const Op *op = &check->op;
    CallStack stack;
    CallId id;
    call_stack_capture(&stack);
    bool counted = ran && journal_count_call(op->name, &stack, &id);
    if (counted && op->unchecked) {
        journal_mark_unchecked(id.operator_index, op->unchecked);
    }
    if (check->pending) {
        pending_submit(check->pending, op, counted ? &id : NULL, &check->plan.launch);
        launch_scan(check, op->method == METHOD_INFERRED ? SCAN_AFTER : SCAN_EXACT);
        pthread_mutex_unlock(&check->lane->queueing);
    }
}
