#include "reports/model/stack.h"

#include <stdlib.h>

#include "base/string_list.h"

static bool frame_copy(Frame *copy, const Frame *frame) {
    *copy = (Frame){.offset = frame->offset, .line = frame->line};
    return string_copy(&copy->module, frame->module) &&
           string_copy(&copy->build_id, frame->build_id) &&
           string_copy(&copy->function, frame->function) && string_copy(&copy->file, frame->file);
}

bool stack_copy(Stack *copy, const Stack *stack) {
    *copy = (Stack){0};
    for (size_t i = 0; i < stack->count; i++) {
        Frame *frame = LIST_APPEND(copy);
        if (!frame || !frame_copy(frame, &stack->items[i])) {
            return false;
        }
    }
    return true;
}

bool call_site_copy(CallSite *copy, const CallSite *site) {
    *copy = (CallSite){0};
    return string_copy(&copy->call, site->call) && stack_copy(&copy->stack, &site->stack);
}

void frame_free(Frame *frame) {
    free(frame->module);
    free(frame->build_id);
    free(frame->function);
    free(frame->file);
}

void stack_free(Stack *stack) {
    for (size_t i = 0; i < stack->count; i++) {
        frame_free(&stack->items[i]);
    }
    free(stack->items);
    *stack = (Stack){0};
}

void call_site_free(CallSite *site) {
    free(site->call);
    stack_free(&site->stack);
    site->call = NULL;
}
