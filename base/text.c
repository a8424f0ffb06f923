// Builds strings without depending on the host program's locale or on memory being there.
#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Switches this thread alone to the C locale, and returns the locale to restore.
static locale_t enter_c_locale(void) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return c_locale ? uselocale(c_locale) : (locale_t)0;
}

static void leave_c_locale(locale_t previous) {
    if (previous) {
        freelocale(uselocale(previous));
    }
}

// Makes room for `length` more bytes and a terminator.
static bool reserve(Text *text, size_t length) {
    size_t needed = text->length + length + 1;
    if (!text->failed && needed > text->capacity) {
        char *bytes = realloc(text->bytes, 2 * needed);
        if (bytes) {
            text->bytes = bytes;
            text->capacity = 2 * needed;
        } else {
            text->failed = true;
        }
    }
    return !text->failed;
}

void text_add_bytes(Text *text, const char *bytes, size_t length) {
    if (reserve(text, length)) {
        memcpy(text->bytes + text->length, bytes, length);
        text->length += length;
        text->bytes[text->length] = '\0';
    }
}

void text_add(Text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

char *text_vformat(const char *format, va_list arguments) {
    locale_t previous = enter_c_locale();
    char *string = NULL;
    bool formatted = previous && vasprintf(&string, format, arguments) >= 0;
    leave_c_locale(previous);
    return formatted ? string : NULL;
}

char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = text_vformat(format, arguments);
    va_end(arguments);
    return string;
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    char *string = text_vformat(format, arguments);
    if (string) {
        text_add(text, string);
    } else {
        text->failed = true;
    }
    free(string);
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

char *text_finish(Text *text) {
    text_add(text, "");
    char *string = text->bytes;
    if (text->failed) {
        free(string);
        string = NULL;
    }
    *text = (Text){0};
    return string;
}

bool text_to_double(const char *string, double *value) {
    locale_t previous = enter_c_locale();
    char *end = NULL;
    *value = strtod(string, &end);
    leave_c_locale(previous);
    return previous && end != string && *end == '\0';
}

size_t text_utf8_length(const char *string) {
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80) {
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) {
        return 0;
    }
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    unsigned code_point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        code_point = code_point << 6 | (bytes[i] & 0x3fU);
    }
    static const unsigned smallest_of_length[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool overlong = code_point < smallest_of_length[length];
    bool surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
    return overlong || surrogate || code_point > 0x10ffff ? 0 : length;
}
