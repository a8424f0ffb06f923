// A library call may overwrite its inputs, so --dump must get at them before it is queued.
#include "inject/observe/observe.h"

#include "inject/dump/dump.h"
#include "inject/dump/selection.h"

bool observe_previews(const char *name) {
    return dump_names(name);
}

void observe_op_preview(const Op *op, CUstream handle) {
    Stream stream = stream_identify(handle);
    if (op_may_write_floats(op) && !stream.capturing && !stream.unusable) {
        CallStack stack;
        call_stack_capture(&stack);
        dump_preview(op, journal_next_call(op->name, &stack), stream.context->handle, handle);
    }
}
