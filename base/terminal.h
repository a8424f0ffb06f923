// Writes lines that are safe to print in a terminal or a CI log, among the program's own output.
#ifndef FIRSTNAN_BASE_TERMINAL_H
#define FIRSTNAN_BASE_TERMINAL_H

#include "base/text.h"

enum {
    USUAL_COLUMNS = 100
};

// Adds exactly one line, starting "firstnan: ". Control characters and bytes that are not UTF-8
// appear as \xNN, so that no name can steer the terminal or forge a line.
void terminal_line(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void terminal_vline(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

// Adds `string` with the same escapes, but no prefix or newline. Characters that reorder text, and
// those that XML forbids, are escaped too.
void terminal_escape(Text *text, const char *string);

// Whether `string` starts like ##[error], ##vso[ or ##teamcity[, which CI runners obey anywhere in
// a line. The functions above escape the first character of such a string.
bool terminal_opens_command(const char *string);

// Whether the descriptor is a terminal that can show colour, and the user has not set NO_COLOR.
bool terminal_wants_colour(int descriptor);

// The width of the terminal. A pipe, a file and a terminal of unknown size get USUAL_COLUMNS.
unsigned terminal_columns(int descriptor);

#endif
