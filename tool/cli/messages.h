// What the command says on standard error, apart from the summary.
#ifndef FIRSTNAN_TOOL_CLI_MESSAGES_H
#define FIRSTNAN_TOOL_CLI_MESSAGES_H

#include "base/text.h"

// It keeps errno.
void print_message(const char *format, ...) PRINTF_LIKE(1, 2);

// Unlike the library, the command is no guest, and simply ends when memory runs out.
_Noreturn void exit_out_of_memory(void);

// Passes on what an allocation gave, unless that is NULL.
static inline void *allocated(void *memory) {
    if (!memory) {
        exit_out_of_memory();
    }
    return memory;
}

#endif
