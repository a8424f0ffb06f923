// cJSON gives only the place of a failure, so a pass over the brackets supplies the cause.
#include "reports/json/syntax.h"

#include <errno.h>
#include <string.h>

static const char blanks[] = " \t\r\n";

typedef struct {
    const char *too_deep; // the first bracket past the limit, or NULL
    bool is_left_open;    // the text ends inside a string, list or object
} Nesting;

// From a string's opening quote to its closing one, or to the end of the text.
static const char *end_of_string(const char *quote) {
    const char *cursor = quote + 1;
    while (*cursor && *cursor != '"') {
        cursor += cursor[0] == '\\' && cursor[1] ? 2 : 1;
    }
    return cursor;
}

static Nesting measure_nesting(const char *text) {
    long depth = 0;
    for (const char *cursor = text; *cursor; cursor++) {
        if (*cursor == '"') {
            cursor = end_of_string(cursor);
            if (!*cursor) {
                return (Nesting){.is_left_open = true};
            }
        }
        depth += (*cursor == '{' || *cursor == '[') - (*cursor == '}' || *cursor == ']');
        if (depth > JSON_MAX_DEPTH) {
            return (Nesting){.too_deep = cursor};
        }
    }
    return (Nesting){.is_left_open = depth > 0};
}

typedef struct {
    size_t line, column;
} Place;

static Place place_of(const char *text, const char *character) {
    Place place = {1, 1};
    for (const char *cursor = text; cursor < character; cursor++) {
        place =
            *cursor == '\n' ? (Place){place.line + 1, 1} : (Place){place.line, place.column + 1};
    }
    return place;
}

static bool is_on_last_line(const char *character) {
    const char *line_end = character + strcspn(character, "\n");
    return line_end[strspn(line_end, blanks)] == '\0';
}

cJSON *json_parse(const char *text, ReadError *error) {
    if (text[strspn(text, blanks)] == '\0') {
        read_error(error, "it is empty");
        return NULL;
    }
    Nesting nesting = measure_nesting(text);
    if (nesting.too_deep) {
        Place place = place_of(text, nesting.too_deep);
        read_error(error, "line %zu, column %zu: nested deeper than the limit of %d levels",
                   place.line, place.column, JSON_MAX_DEPTH);
        return NULL;
    }
    const char *end = text;
    errno = 0;
    cJSON *tree = cJSON_ParseWithOpts(text, &end, true);
    if (!tree && errno == ENOMEM) {
        read_error(error, "%s", strerror(errno));
    } else if (!tree) {
        Place place = place_of(text, end);
        read_error(error, "line %zu, column %zu: not valid JSON%s", place.line, place.column,
                   nesting.is_left_open && is_on_last_line(end) ? "; the file may be cut short"
                                                                : "");
    }
    return tree;
}
