// Escapes a line after formatting it, so that no caller can forget to.
#include "reports/terminal.h"

#include <stdlib.h>

// C0, DEL, or C1 as UTF-8 encodes it.
static bool is_control(const char *character) {
    const unsigned char *bytes = (const unsigned char *)character;
    return bytes[0] < ' ' || bytes[0] == 0x7f || (bytes[0] == 0xc2 && bytes[1] < 0xa0);
}

static void add_escaped(Text *text, const char *string) {
    while (*string) {
        size_t length = text_utf8_length(string);
        if (length == 0 || is_control(string)) {
            text_printf(text, "\\x%02x", (unsigned char)*string++);
        } else {
            text_add_bytes(text, string, length);
            string += length;
        }
    }
}

void terminal_vline(Text *text, const char *format, va_list arguments) {
    char *line = text_vformat(format, arguments);
    if (!line) {
        text->failed = true;
        return;
    }
    text_add(text, "firstnan: ");
    add_escaped(text, line);
    text_add(text, "\n");
    free(line);
}

void terminal_line(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    terminal_vline(text, format, arguments);
    va_end(arguments);
}
