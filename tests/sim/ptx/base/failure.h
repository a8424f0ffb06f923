// Abandons a load or a launch from any depth, with a status and a message.
#ifndef FIRSTNAN_SIM_PTX_FAILURE_H
#define FIRSTNAN_SIM_PTX_FAILURE_H

#include "tests/sim/ptx/ptx.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct {
    jmp_buf exit;
    PtxStatus status;
    PtxMessage message;
} Failure;

// Calls `work`, and returns the status that it raised, or PTX_OK.
PtxStatus failure_catch(Failure *failure, void (*work)(void *), void *argument);

_Noreturn void failure_raise(Failure *failure, PtxStatus status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Formats the variable arguments that follow `format` into a PtxMessage.
#define FAILURE_FORMAT(message, format)                                                            \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf((message).text, sizeof(message).text, format, arguments);                        \
        va_end(arguments);                                                                         \
    } while (0)

#endif
