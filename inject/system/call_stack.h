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

// The same, faster by the frames that it skips: those below a function of firstnan's that is still
// running, and gave its RETURN_SLOT.
#define RETURN_SLOT ((void *const *)__builtin_frame_address(0) + 1)
void call_stack_capture_from(void *const *return_slot, CallStack *stack);

// Gives each address's module, build ID and offset. False when memory runs out.
bool call_stack_describe(const CallStack *stack, Stack *described);

// The program is closing a library, which may unload it.
void call_stack_note_close(void);

// Whether a library was unloaded since the last such question. One thread at a time may ask.
bool call_stack_is_stale(void);

#endif
