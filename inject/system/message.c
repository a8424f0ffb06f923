#include "inject/system/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/terminal.h"

void message_print(const char *format, ...) {
    int saved_errno = errno;
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    terminal_vline(&text, format, arguments);
    va_end(arguments);
    char *line = text_finish(&text);
    dprintf(STDERR_FILENO, "%s", line ? line : "firstnan: out of memory\n");
    free(line);
    errno = saved_errno;
}
