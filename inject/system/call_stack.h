// The host's call stack: taken cheaply for every op, and described once for each operator.
#ifndef FIRSTNAN_INJECT_SYSTEM_CALL_STACK_H
#define FIRSTNAN_INJECT_SYSTEM_CALL_STACK_H

#include "reports/report.h"

enum {
    CALL_STACK_DEPTH = 48,
    CALL_STACK_OWN_FRAMES = 16 // at most, between a hook's entry and the unwinder
};

typedef struct {
    unsigned graph_node; // see Operator
    size_t depth;
    void *addresses[CALL_STACK_DEPTH];
} CallStack;

// Call it once, before the others.
void call_stack_init(void);

// From the caller of the hook outwards.
void call_stack_capture(CallStack *stack);

// Gives each address's module, build ID and offset. False when memory runs out.
bool call_stack_describe(const CallStack *stack, Stack *described);

// Grows when a library is unloaded, after which another may come to lie at its addresses.
uint64_t call_stack_unload_count(void);

#endif
