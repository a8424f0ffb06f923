// What the library has to tell the user, on the program's standard error.
#ifndef FIRSTNAN_INJECT_SYSTEM_MESSAGE_H
#define FIRSTNAN_INJECT_SYSTEM_MESSAGE_H

#include "base/text.h"

// Writes one line, as `terminal_line` makes it. It keeps errno.
__attribute__((cold)) void message_print(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
