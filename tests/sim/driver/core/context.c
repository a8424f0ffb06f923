// The state of a context, and the thread's stack of current ones.
#include "tests/sim/driver/core/context.h"

#include "tests/sim/common/support.h"

static _Thread_local Context *stack[64];
static _Thread_local size_t depth;

void context_start(Context *context) {
    *context = (Context){
        .handle = context->handle,
        .device = context->device,
        .is_primary = context->is_primary,
        .alive = true,
        .id = handle_new_id(),
        .flags = context->flags,
        .limits = {[CU_LIMIT_STACK_SIZE] = 1024,
                   [CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20,
                   [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
                   [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
                   [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64},
    };
}

int context_find_peer(const Context *context, uint64_t id) {
    for (int i = 0; i < MAX_PEERS; i++) {
        if (context->peers[i] == id) {
            return i;
        }
    }
    return -1;
}

Context *context_current(void) {
    return depth ? stack[depth - 1] : NULL;
}

CUresult context_push(Context *context) {
    if (depth == COUNT_OF(stack)) {
        return gate_unsupported("so deep a stack of contexts");
    }
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

Context *context_pop(void) {
    return depth ? stack[--depth] : NULL;
}

CUresult context_check_alive(const Context *context) {
    if (!context || !handle_find(context, HANDLE_CONTEXT)) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    return context->alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult context_check(const Context *context) {
    TRY(context_check_alive(context));
    return context->fault;
}
