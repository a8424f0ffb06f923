// Each message is one write, so that it stays whole beside the output of other processes.
#include "tool/cli/messages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/terminal.h"
#include "tool/cli/status.h"

void print_message(const char *format, ...) {
    int saved_errno = errno;
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    terminal_vline(&text, format, arguments);
    va_end(arguments);
    char *line = allocated(text_finish(&text));
    fputs(line, stderr);
    free(line);
    errno = saved_errno;
}

void exit_out_of_memory(void) {
    fputs("firstnan: out of memory\n", stderr);
    exit(STATUS_OWN_FAILURE);
}
