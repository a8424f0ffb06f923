// A growing string. A failed allocation sticks, so a writer checks once, at the end.
// A zeroed Text is empty.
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

// Hands over the string and empties `text`. NULL if memory ran out on the way.
char *text_finish(Text *text);

// A new string in one step, or NULL.
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

// strtod in the C locale. False unless all of `string` is a number.
bool text_to_double(const char *string, double *value);

// The length of the UTF-8 character that `string` starts with, or 0 if its bytes are not valid.
size_t text_utf8_length(const char *string);

#endif
