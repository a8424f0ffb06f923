// The work that a program queues, and its waits for it.
#include "inject/observe/observe.h"

#include "inject/journal/report_file.h"
#include "inject/program/inferred.h"

static bool may_write_floats(const Op *op) {
    return op->output_count > 0 || op->unchecked;
}

// Captured work does not run. The graph that it joins is counted when that is launched.
void observe_launch_begin(Launch *launch, CUfunction function, CUstream stream,
                          Arguments arguments) {
    Check *check = &launch->check;
    check->stream = stream_identify(stream);
    if (check->stream.capturing) {
        return;
    }
    CUdevice device = check->stream.context ? check->stream.context->device : 0;
    infer_op(&check->op, kernels_find(function), arguments, device);
    launch->is_open = may_write_floats(&check->op);
    if (launch->is_open) {
        check_begin(check);
    }
}

void observe_launch_end(Launch *launch, bool ran) {
    if (launch->is_open) {
        check_end(&launch->check, ran);
    }
}

void observe_op(const Op *op, CUstream stream) {
    if (!may_write_floats(op)) {
        return;
    }
    Check check;
    check.op = *op;
    check.stream = stream_identify(stream);
    if (!check.stream.capturing) {
        check_begin(&check);
        check_end(&check, true);
    }
}

void observe_unchecked(const char *name, const char *reason, CUstream stream) {
    Op op;
    op_init(&op, name, METHOD_NONE);
    op_mark_unchecked(&op, reason);
    observe_op(&op, stream);
}

// Even an asynchronous copy waits if it ends in pageable memory.
void observe_copy(Transfer transfer) {
    pending_add_transfer(transfer);
    Allocation to;
    if (!allocations_find(transfer.to.begin, &to) || to.devices == EVERY_DEVICE) {
        observe_wait();
    }
}

void observe_overwrite(Extent extent) {
    pending_add_transfer((Transfer){.to = extent, .dense = true});
}

// The program may abort on what it sees next, so findings reach the disk first.
void observe_wait(void) {
    pending_collect();
    report_file_save_discoveries();
}

void observe_failure(const char *call, const char *status) {
    CallStack stack;
    call_stack_capture(&stack);
    journal_add_api_error(call, status, &stack);
    observe_wait();
}
