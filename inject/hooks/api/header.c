// hooks/api/ receives the calls that a program makes to describe itself. This file implements
// firstnan.h, which finds the table at the end of it by name. nvtx.c receives NVTX's ranges and
// marks. Steps and names go on to annotations/, and a tensor to be checked goes to observe/ as an
// op.
#include <errno.h>

#include "include/firstnan.h"
#include "inject/annotations/names.h"
#include "inject/annotations/step_marks.h"
#include "inject/observe/observe.h"
#include "inject/session.h"

static const FloatFormat FORMATS[] = {
    [FIRSTNAN_F64] = FORMAT_F64,   [FIRSTNAN_F32] = FORMAT_F32,   [FIRSTNAN_F16] = FORMAT_F16,
    [FIRSTNAN_BF16] = FORMAT_BF16, [FIRSTNAN_E4M3] = FORMAT_E4M3, [FIRSTNAN_E5M2] = FORMAT_E5M2,
    [FIRSTNAN_C32] = FORMAT_C32,   [FIRSTNAN_C64] = FORMAT_C64};

static void mark_step(void) {
    int saved_errno = errno;
    step_marks_add(STEPS_HEADER);
    errno = saved_errno;
}

// Without a session the program has no device memory.
static void name_tensor(const char *name, const void *data, size_t bytes) {
    int saved_errno = errno;
    Extent extent = {(uintptr_t)data, (uintptr_t)data + bytes};
    if (name && extent.begin < extent.end && session_is_running()) {
        recorder_name_tensor(extent, name_keep(name));
    }
    errno = saved_errno;
}

// A scan of the wrong memory would fault, and take the program's context with it.
static const char *why_unreadable(const Tensor *tensor, CUstream stream) {
    Allocation allocation;
    if (!allocations_find(tensor->address, &allocation) ||
        tensor->rows >
            (allocation.extent.end - tensor->address) / format_element_bytes(tensor->format)) {
        return "its tensor does not lie within one allocation that firstnan saw";
    }
    const Context *context = stream_identify(stream).context;
    bool is_reachable = !context || allocation.devices & device_bit(context->device);
    return is_reachable ? NULL : "its tensor lies in another device's memory";
}

static void describe_check(Op *op, const char *name, const void *data, size_t count, int dtype,
                           CUstream stream) {
    op_init(op, "firstnan_check");
    op->only_looks = true;
    if ((size_t)dtype >= sizeof FORMATS / sizeof *FORMATS) {
        op_mark_unchecked(op, "its dtype is not one of firstnan.h");
        return;
    }
    Tensor tensor =
        tensor_vector(name_keep(name ? name : "data"), FORMATS[dtype], (uintptr_t)data, count);
    const char *reason = why_unreadable(&tensor, stream);
    if (reason) {
        op_mark_unchecked(op, reason);
    } else {
        op_add_output(op, tensor);
    }
}

static void check_tensor(const char *name, const void *data, size_t count, int dtype,
                         CUstream stream) {
    int saved_errno = errno;
    if (count > 0 && session_is_running()) {
        stream = stream ? stream : CU_STREAM_LEGACY;
        Op op;
        describe_check(&op, name, data, count, dtype, stream);
        observe_queueing(stream);
        observe_op(&op, stream);
    }
    errno = saved_errno;
}

__attribute__((visibility("default")))
const struct firstnan_calls firstnan_calls_v1 = {mark_step, name_tensor, check_tensor};
