// base/ holds the utilities that know nothing of CUDA or of reports: strings (this file), lists
// (list.h, string_list.h), digests (digest.h, digest_table.h), files (file.h writes, text_file.h
// reads, program_file.h examines a program) and terminal output (terminal.h). The library uses them
// inside other people's programs, so they report a lack of memory and never end the process.
//
// A Text is a growing string, and is empty when zeroed. It remembers a failed allocation, so the
// caller checks only once, at the end.
#ifndef FIRSTNAN_BASE_TEXT_H
#define FIRSTNAN_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))

typedef struct {
    char *bytes;
    size_t length, capacity;
    bool failed;
} Text;

void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const char *bytes, size_t length);

// Numbers come out as in the C locale, whichever one the program has chosen.
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

// Returns the string, to be freed, and empties `text`. Returns NULL if any allocation failed.
char *text_finish(Text *text);

// These return a new string, or NULL when they run out of memory.
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

// Parses as strtod does in the C locale. Returns false unless all of `string` is a number.
bool text_to_double(const char *string, double *value);

// The length of the UTF-8 character that `string` starts with, or 0 if its bytes are not valid.
size_t text_utf8_length(const char *string);

#endif
