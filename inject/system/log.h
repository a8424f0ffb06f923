// What the library prints on the program's standard error: messages for the user, and the log.
//
// FIRSTNAN_LOG turns the log on. `info` has a line for each thing that happens once, such as a
// library found or a kernel refused. `debug` adds each symbol look-up. While the log is off, a line
// costs one comparison, and its arguments are not evaluated.
#ifndef FIRSTNAN_INJECT_SYSTEM_LOG_H
#define FIRSTNAN_INJECT_SYSTEM_LOG_H

#include <stdatomic.h>

#include "base/text.h"
#include "settings/settings.h"

// Prints one line, with control characters escaped. It keeps errno.
__attribute__((cold)) void message_print(const char *format, ...) PRINTF_LIKE(1, 2);

// Until the variable has been read this is above every level, since a hook may run before any
// constructor has.
extern _Atomic int log_threshold;

bool log_reads_variable_for(LogLevel level);

static inline bool log_wants(LogLevel level) {
    int threshold = atomic_load_explicit(&log_threshold, memory_order_relaxed);
    return threshold >= (int)level &&
           (threshold <= LOG_LEVEL_DEBUG || log_reads_variable_for(level));
}

// Use it through the two macros.
__attribute__((cold)) void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

#define log_info(...) (log_wants(LOG_LEVEL_INFO) ? log_line(__VA_ARGS__) : (void)0)
#define log_debug(...) (log_wants(LOG_LEVEL_DEBUG) ? log_line(__VA_ARGS__) : (void)0)

#endif
