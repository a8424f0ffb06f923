#include "tests/sim/common/trace.h"

#include "tests/sim/common/support.h"

#include <stdatomic.h>

static _Atomic(const Tracer *) listener;
static _Thread_local unsigned depth;
static _Thread_local uint32_t current;

EXPORT void sim_trace_listen(const Tracer *tracer) {
    listener = tracer;
}

EXPORT void sim_trace_enter(void) {
    static _Atomic uint32_t calls;
    if (depth++ == 0 && listener) {
        current = ++calls;
        listener->begin_call();
    }
}

EXPORT void sim_trace_leave(bool is_runtime) {
    if (--depth == 0 && current) {
        listener->end_call(current, is_runtime);
        current = 0;
    }
}

uint32_t trace_correlation(void) {
    return current;
}

void trace_kernel(uint32_t correlation, const char *name, bool is_node, uint64_t nanoseconds) {
    if (correlation) {
        listener->kernel_ran(correlation, name, is_node, nanoseconds);
    }
}
