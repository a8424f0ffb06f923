#include "reports/render/layout.h"

#include <stdint.h>
#include <string.h>

enum {
    LABEL_INDENT = 2,
    LABEL_COLUMNS = 11,
    MIN_TEXT_COLUMNS = 8,
    MAX_WORD_COLUMNS = 1000 // in a layout with `max_rows`
};

static const char ellipsis[] = "...";
static const char escaped_colon[] = "\\x3a";
static const char dim[] = "2";

// The part of a line that is printed before the next newline.
typedef struct {
    size_t length;
    bool is_cut;
    const char *rest; // NULL after the last row
} Row;

static const char *prefix_of(const Layout *layout, const Line *line) {
    return !line->role.label && layout->heading_prefix ? layout->heading_prefix : "";
}

static size_t margin_of(const Layout *layout, const Line *line) {
    return line->role.label ? LABEL_INDENT + LABEL_COLUMNS : strlen(prefix_of(layout, line));
}

static size_t text_columns(const Layout *layout, const Line *line) {
    size_t margin = margin_of(layout, line);
    if (layout->columns == 0) {
        return SIZE_MAX;
    }
    return layout->columns > margin + MIN_TEXT_COLUMNS ? layout->columns - margin
                                                       : MIN_TEXT_COLUMNS;
}

// Any character beyond ASCII counts as two columns, so that no row turns out wider than expected.
static size_t bytes_that_fit(const char *text, size_t columns) {
    size_t length = 0;
    while (text[length]) {
        size_t bytes = text_utf8_length(text + length);
        size_t width = bytes > 1 ? 2 : 1;
        if (width > columns) {
            break;
        }
        columns -= width;
        length += bytes;
    }
    return length;
}

// GitHub's runner obeys a line that starts with "::", after blank space of any kind. Returns the
// first of those colons, or NULL.
static const char *leading_colons(const char *text) {
    while (*text == ' ' || (unsigned char)*text >= 0x80) {
        text++;
    }
    return strncmp(text, "::", 2) == 0 ? text : NULL;
}

// A word that starts with a quote runs as far as a shell would read it, if its quotes are closed.
static size_t word_length(const char *word) {
    size_t length = 0;
    bool is_quoted = false;
    for (; word[0] == '\'' && word[length] && (is_quoted || word[length] != ' '); length++) {
        bool is_escaped = !is_quoted && length > 0 && word[length - 1] == '\\';
        is_quoted ^= word[length] == '\'' && !is_escaped;
    }
    return length > 0 && !is_quoted ? length : strcspn(word, " ");
}

// The length up to the first place where `text` may be wrapped. A flag stays with its value.
static size_t unbroken_length(const char *text) {
    size_t start = strspn(text, " ");
    size_t end = start + word_length(text + start);
    bool has_value = strncmp(text + start, "--", 2) == 0 && text[end] == ' ';
    return has_value ? end + 1 + word_length(text + end + 1) : end;
}

// Takes the words that fit, and the first one even if it does not.
static size_t words_that_fit(const char *text, size_t columns) {
    size_t limit = bytes_that_fit(text, columns);
    size_t length = unbroken_length(text);
    while (text[length] && length + unbroken_length(text + length) <= limit) {
        length += unbroken_length(text + length);
    }
    return length;
}

static Row next_row(const Layout *layout, const Line *line, const char *text, size_t index) {
    size_t columns =
        text_columns(layout, line) - (leading_colons(text) ? strlen(escaped_colon) - 1 : 0);
    bool is_code = line->role.style == STYLE_CODE || line->role.style == STYLE_MARKED_CODE;
    bool may_cut = layout->max_rows > 0;
    if (!line->role.label || (is_code && !may_cut) || text[bytes_that_fit(text, columns)] == '\0') {
        return (Row){.length = strlen(text)};
    }
    if (is_code) {
        return (Row){.length = bytes_that_fit(text, columns - strlen(ellipsis)), .is_cut = true};
    }
    bool is_last = index + 1 == layout->max_rows;
    size_t length = words_that_fit(text, is_last ? columns - strlen(ellipsis) - 1 : columns);
    if (may_cut && length > bytes_that_fit(text, MAX_WORD_COLUMNS)) {
        return (Row){.length = bytes_that_fit(text, MAX_WORD_COLUMNS), .is_cut = true};
    }
    const char *rest = text + length + strspn(text + length, " ");
    if (is_last && *rest) {
        return (Row){.length = length + 1, .is_cut = true};
    }
    return (Row){.length = length, .rest = *rest ? rest : NULL};
}

// A terminal folds a row that is wider than itself.
static size_t screen_rows(const Layout *layout, const Line *line, const char *text, Row row) {
    size_t width = margin_of(layout, line) + (row.is_cut ? strlen(ellipsis) : 0) +
                   (leading_colons(text) ? strlen(escaped_colon) - 1 : 0);
    for (size_t i = 0; i < row.length; i += text_utf8_length(text + i)) {
        width += text_utf8_length(text + i) > 1 ? 2 : 1;
    }
    return layout->columns > 0 ? (width + layout->columns - 1) / layout->columns : 1;
}

size_t layout_rows(const Layout *layout, const Line *line) {
    size_t rows = 0;
    const char *rest = line->text;
    for (size_t index = 0; rest; index++) {
        Row row = next_row(layout, line, rest, index);
        rows += screen_rows(layout, line, rest, row);
        rest = row.rest;
    }
    return rows;
}

// `graphics` is a parameter of the terminal's SGR sequence, or NULL for none.
static void add_styled(Text *text, const Layout *layout, const char *graphics, const char *bytes,
                       size_t length) {
    bool is_styled = layout->colour && graphics && length > 0;
    if (is_styled) {
        text_printf(text, "\x1b[%sm", graphics);
    }
    text_add_bytes(text, bytes, length);
    text_add(text, is_styled ? "\x1b[0m" : "");
}

static const char *graphics_of(Role role) {
    static const char *const headings[STYLE_COUNT] = {
        [STYLE_BAD] = "1;31", [STYLE_WARNING] = "1;33", [STYLE_GOOD] = "1;32"};
    static const char *const facts[STYLE_COUNT] = {[STYLE_WARNING] = "33",
                                                   [STYLE_ADVICE] = "36",
                                                   [STYLE_CODE] = dim,
                                                   [STYLE_MARKED_CODE] = "1"};
    return (role.label ? facts : headings)[role.style];
}

static void add_row(Text *text, const Layout *layout, Role role, const char *row, size_t length) {
    const char *graphics = graphics_of(role);
    const char *colons = leading_colons(row);
    if (colons && colons < row + length) {
        add_styled(text, layout, graphics, row, (size_t)(colons - row));
        add_styled(text, layout, graphics, escaped_colon, strlen(escaped_colon));
        length -= (size_t)(colons + 1 - row);
        row = colons + 1;
    }
    add_styled(text, layout, graphics, row, length);
}

static void add_line(Text *text, const Layout *layout, const Line *line, bool shows_label) {
    const char *prefix = prefix_of(layout, line);
    const char *rest = line->text;
    for (size_t index = 0; rest; index++) {
        Row row = next_row(layout, line, rest, index);
        add_styled(text, layout, dim, prefix, strlen(prefix));
        if (line->role.label) {
            const char *label = shows_label && index == 0 ? line->role.label : "";
            text_printf(text, "%*s", LABEL_INDENT, "");
            add_styled(text, layout, dim, label, strlen(label));
            text_printf(text, "%*s", LABEL_COLUMNS - (int)strlen(label), "");
        }
        add_row(text, layout, line->role, rest, row.length);
        text_printf(text, "%s\n", row.is_cut ? ellipsis : "");
        rest = row.rest;
    }
}

void layout_outline(Text *text, const Layout *layout, Outline *outline) {
    const char *previous = NULL;
    for (size_t i = 0; i < outline->lines.count; i++) {
        const Line *line = &outline->lines.items[i];
        const char *label = line->role.label;
        text_add(text, !label && layout->spaces_headings && i > 0 ? "\n" : "");
        add_line(text, layout, line, !label || !previous || strcmp(label, previous) != 0);
        previous = label;
    }
    text->failed |= outline->failed;
    outline_clear(outline);
}
