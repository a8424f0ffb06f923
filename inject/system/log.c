#include "inject/system/log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/terminal.h"

_Atomic int log_threshold = LOG_LEVEL_DEBUG + 1;

// A wrong value leaves the log off. The session complains of it when it reads the other settings.
bool log_reads_variable_for(LogLevel level) {
    Settings settings = settings_default();
    const char *value = getenv(setting_variable(SETTING_LOG));
    if (value) {
        settings_parse(&settings, SETTING_LOG, value);
    }
    log_threshold = settings.log_level;
    return settings.log_level >= level;
}

void log_line(const char *format, ...) {
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    char *message = text_vformat(format, arguments);
    va_end(arguments);
    message_print("log %d: %s", getpid(), message ? message : format);
    free(message);
    errno = saved_errno;
}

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
