// Lines for a person's terminal, where they stand among the program's own output.
#ifndef FIRSTNAN_REPORTS_TERMINAL_H
#define FIRSTNAN_REPORTS_TERMINAL_H

#include "reports/text.h"

// Adds exactly one line, starting "firstnan: ". Control characters and bytes that are not UTF-8
// appear as \xNN, so that no name can steer the terminal or forge a line.
void terminal_line(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void terminal_vline(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#endif
