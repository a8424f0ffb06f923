// The work other than launches that a program queues, and its waits.
#include "inject/observe/observe.h"

#include "inject/check/flush.h"
#include "inject/check/settle.h"
#include "inject/journal/report_file.h"
#include "inject/session.h"
#include "inject/system/driver.h"

void observe_op(const Op *op, CUstream stream) {
    if (!op_may_write_floats(op)) {
        return;
    }
    Check check;
    check.op = *op;
    check.stream = stream_identify(stream);
    if (!check.stream.capturing) {
        session_watch_exit();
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

static bool is_on_host(uint64_t address) {
    Allocation allocation;
    return !allocations_find(address, &allocation) || allocation.devices == EVERY_DEVICE;
}

void observe_copy_begin(uint64_t to, CUstream stream) {
    (is_on_host(to) ? observe_mark : observe_queueing)(stream);
}

// Even an asynchronous copy waits if it ends in pageable memory.
void observe_copy(Transfer transfer) {
    pending_add_transfer(transfer);
    if (is_on_host(transfer.to.begin)) {
        observe_wait();
    }
}

void observe_overwrite(Extent extent) {
    pending_add_transfer((Transfer){.to = extent, .dense = true});
}

void observe_queueing(CUstream stream) {
    flush_partners_of(stream);
}

void observe_mark(CUstream stream) {
    flush_stream(stream);
}

void observe_context_mark(CUcontext handle) {
    if (!handle && driver.complete) {
        driver.CtxGetCurrent(&handle);
    }
    Context *context = contexts_find(handle);
    if (context) {
        flush_context(context);
    }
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
    settle_faulted();
    observe_wait();
}
