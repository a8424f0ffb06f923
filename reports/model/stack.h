// Places in the program's host code.
#ifndef FIRSTNAN_REPORTS_MODEL_STACK_H
#define FIRSTNAN_REPORTS_MODEL_STACK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

// The library records the first three fields, and the command resolves the rest from them.
typedef struct {
    char *module;    // absolute path of the executable or shared object
    char *build_id;  // in hexadecimal
    uint64_t offset; // the return address, less the module's load bias
    char *function;
    char *file;
    unsigned line; // 0 when unknown
} Frame;

typedef LIST(Frame) Stack; // innermost frame first

// Where the program made a call that is no op, such as a copy or an allocation.
typedef struct {
    char *call; // NULL when there is none
    Stack stack;
} CallSite;

// Returns false when memory runs out. The copy must be freed either way.
bool stack_copy(Stack *copy, const Stack *stack);
bool call_site_copy(CallSite *copy, const CallSite *site);

void frame_free(Frame *frame);
void stack_free(Stack *stack);
void call_site_free(CallSite *site);

#endif
