// The program's copies and fills.
#include "inject/observe/observe.h"

#include "inject/graphs/notes.h"
#include "inject/system/driver.h"

static bool is_capturing(CUstream stream) {
    CUstreamCaptureStatus status;
    return driver.complete && driver.StreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

size_t observe_site(const char *call) {
    CallStack stack;
    call_stack_capture(&stack);
    return recorder_add_site(call, &stack);
}

// Captured work does not run.
void observe_transfer(const char *call, Transfer transfer, CUstream stream) {
    if (transfer_is_empty(&transfer)) {
        return;
    }
    if (is_capturing(stream)) {
        notes_add_captured_node(stream, NULL);
        return;
    }
    transfer.site = transfer_needs_site(&transfer) ? observe_site(call) : 0;
    pending_add_transfer(transfer);
}

void observe_copy_begin(uint64_t to, CUstream stream) {
    Allocation allocation;
    bool host_can_read = !allocations_find(to, &allocation) || allocation.devices == EVERY_DEVICE;
    (host_can_read ? observe_mark : observe_queueing)(stream);
}

// Even an asynchronous copy waits if it ends in pageable memory.
void observe_copy(const char *call, Transfer transfer, CUstream stream) {
    observe_transfer(call, transfer, stream);
    Allocation allocation;
    if (!allocations_find(transfer.to.begin, &allocation)) {
        observe_wait();
    } else if (allocation.devices == EVERY_DEVICE) {
        observe_results();
    }
}
