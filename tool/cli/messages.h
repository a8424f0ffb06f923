// What the command prints: messages, the summary, and text on standard output.
#ifndef FIRSTNAN_TOOL_CLI_MESSAGES_H
#define FIRSTNAN_TOOL_CLI_MESSAGES_H

#include "base/text.h"
#include "reports/render/outline.h"

// Prints one line on standard error, and preserves errno.
void print_message(const char *format, ...) PRINTF_LIKE(1, 2);

// Returns false after telling the user why the write failed.
bool print_to_stdout(const char *text);

// Prints the summary with which `run` and `merge` end, on standard error. The paths say where the
// report and its HTML page were saved, and may be NULL.
void print_summary(const Report *report, const char *path, const char *html_path);

// Prints the lines on standard output and clears the outline, so that a text can be printed piece
// by piece. Returns false if this or an earlier write failed.
bool print_outline(Outline *outline);

// The command has its own process, so unlike the library it simply ends when memory runs out.
_Noreturn void exit_out_of_memory(void);

// Returns `memory`, or ends the command if it is NULL.
static inline void *allocated(void *memory) {
    if (!memory) {
        exit_out_of_memory();
    }
    return memory;
}

#endif
