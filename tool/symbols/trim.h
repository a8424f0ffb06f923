// Cuts a resolved stack down to the user's own frames.
#ifndef FIRSTNAN_TOOL_SYMBOLS_TRIM_H
#define FIRSTNAN_TOOL_SYMBOLS_TRIM_H

#include "reports/model/report.h"

// Drops CUDA's frames from the top, so that the first is the line with the <<<>>> or the library
// call, and the C library's from the bottom. `op_name` may be NULL. A stack is never emptied.
void trim_stack(Stack *stack, const char *op_name);

#endif
