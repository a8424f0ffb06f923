// A library call may overwrite its inputs, so --dump must get at them before it is queued.
#include "inject/observe/observe.h"

#include "inject/dump/dump.h"
#include "inject/dump/selection.h"

bool observe_previews(const char *name) {
    return dump_names(name);
}

void observe_op_preview(const Op *op, CUstream stream) {
    Stream known = stream_identify(stream);
    if (op_may_write_floats(op) && !known.capturing && !known.unusable) {
        CallStack stack;
        call_stack_capture(&stack);
        dump_preview(op, journal_next_call(op->name, &stack), known.context->handle, stream);
    }
}
