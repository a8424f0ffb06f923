// Reads a call stack without unwinding it, if the thread has been at the same depth in the same
// functions before. A function's frame has a fixed size at each of its calls, so where one return
// address lies, and its value, tell where the next one lies. It takes no lock.
#ifndef FIRSTNAN_INJECT_SYSTEM_STACK_MEMO_H
#define FIRSTNAN_INJECT_SYSTEM_STACK_MEMO_H

#include "inject/system/call_stack.h"

#define READS_THE_STACK __attribute__((no_sanitize("address", "thread")))

// Call it once, before the others.
void stack_memo_init(void);

// `slot` is the RETURN_SLOT of a function that is still running. False if some frame from there
// outwards is not known.
bool stack_memo_read(void *const *slot, CallStack *stack, StackSample *sample);

// `unwound` is the stack from that slot outwards, as an unwinder gave it.
void stack_memo_learn(void *const *slot, const CallStack *unwound);

#endif
