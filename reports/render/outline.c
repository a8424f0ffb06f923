#include "reports/render/outline.h"

#include <stdlib.h>
#include <string.h>

#include "base/terminal.h"
#include "reports/explain/phrases.h"

void outline_take(Outline *outline, Role role, Text *pieces) {
    outline->failed |= pieces->failed;
    if (pieces->length > 0 && !pieces->failed) {
        Text escaped = {0};
        terminal_escape(&escaped, pieces->bytes);
        char *text = text_finish(&escaped);
        Line *line = text ? LIST_APPEND(&outline->lines) : NULL;
        if (line) {
            *line = (Line){role, text};
        } else {
            outline->failed = true;
            free(text);
        }
    }
    free(pieces->bytes);
    *pieces = (Text){0};
}

void outline_add(Outline *outline, Role role, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    outline_take(outline, role, &text);
}

void outline_clear(Outline *outline) {
    for (size_t i = 0; i < outline->lines.count; i++) {
        free(outline->lines.items[i].text);
    }
    free(outline->lines.items);
    memset(&outline->lines, 0, sizeof outline->lines);
}

void outline_free(Outline *outline) {
    outline_clear(outline);
    free(outline->identities);
}

size_t outline_shown(const Outline *outline, size_t count) {
    return outline->is_brief ? shown_of(count) : count;
}

void outline_add_rest(Outline *outline, Role role, size_t count) {
    size_t rest = count - outline_shown(outline, count);
    if (rest > 0) {
        outline_add(outline, role, "and %zu more", rest);
    }
}

Priority item_priority(Priority first, size_t index) {
    return index == 0 || first == PRIORITY_EXTRA ? first : first + 1;
}

const char *outline_path(const Outline *outline, const char *path) {
    const char *folder = outline->options->folder;
    size_t length = folder ? strlen(folder) : 0;
    bool inside = length > 0 && strncmp(path, folder, length) == 0 && path[length] == '/';
    return inside ? path + length + 1 : path;
}

void markup_add_text(Text *text, const char *lines) {
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    while (*lines) {
        size_t plain = strcspn(lines, special);
        text_add_bytes(text, lines, plain);
        lines += plain;
        if (*lines) {
            text_add(text, entities[strchr(special, *lines++) - special]);
        }
    }
}
