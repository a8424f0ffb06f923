// Escapes a line after formatting it, so that no caller can forget to.
#include "base/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

// UTF-8 sorts as its code points do.
static bool is_unsafe(const char *character, size_t length) {
    static const char *const ranges[][2] = {
        {"\x01", "\x1f"},                 // C0
        {"\x7f", "\xc2\x9f"},             // DEL and C1
        {"\xe2\x80\xa8", "\xe2\x80\xae"}, // separators, and overrides of direction
        {"\xe2\x81\xa6", "\xe2\x81\xa9"}, // isolates
        {"\xef\xbf\xbe", "\xef\xbf\xbf"}, // not characters
    };
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
        if (strncmp(character, ranges[i][0], length) >= 0 &&
            strncmp(character, ranges[i][1], length) <= 0) {
            return true;
        }
    }
    return false;
}

bool terminal_opens_command(const char *string) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return string[0] == '#' && string[1] == '#' && string[2 + strspn(string + 2, letters)] == '[';
}

static size_t safe_length(const char *string) {
    size_t total = 0;
    while (string[total]) {
        const char *character = string + total;
        size_t length = text_utf8_length(character);
        bool is_plain = *character >= ' ' && *character <= '~';
        if (is_plain ? terminal_opens_command(character)
                     : length == 0 || is_unsafe(character, length)) {
            break;
        }
        total += length;
    }
    return total;
}

void terminal_escape(Text *text, const char *string) {
    while (*string) {
        size_t length = safe_length(string);
        text_add_bytes(text, string, length);
        string += length;
        if (*string) {
            text_printf(text, "\\x%02x", (unsigned char)*string++);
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
    terminal_escape(text, line);
    text_add(text, "\n");
    free(line);
}

void terminal_line(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    terminal_vline(text, format, arguments);
    va_end(arguments);
}

bool terminal_wants_colour(int descriptor) {
    const char *refusal = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    return isatty(descriptor) && !(refusal && *refusal) && kind && strcmp(kind, "dumb") != 0;
}

unsigned terminal_columns(int descriptor) {
    struct winsize size;
    bool is_known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return is_known ? size.ws_col : USUAL_COLUMNS;
}
