// cJSON gives only the place of a failure, so a pass over the brackets supplies the cause.
#include "reports/json/syntax.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    QUOTED_BYTES = 24 // on each side of an error
};

static const char blanks[] = " \t\r\n";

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

static const char *past_blanks(const char *text) {
    return text + strspn(text, blanks);
}

static bool syntax_error(const JsonDocument *document, const char *character, ReadError *error) {
    if (errno == ENOMEM) {
        return read_error(error, "%s", strerror(errno));
    }
    Place place = place_of(document->text, character);
    size_t after = strcspn(character, "\r\n");
    if (document->is_left_open && *past_blanks(character + after) == '\0') {
        return read_error(error, "line %zu, column %zu: not valid JSON; the file may be cut short",
                          place.line, place.column);
    }
    const char *start = character - MIN(place.column - 1, QUOTED_BYTES);
    const char *end = character + MIN(after, QUOTED_BYTES);
    start = MIN(past_blanks(start), character);
    return read_error(error, "line %zu, column %zu: not valid JSON, near '%.*s'", place.line,
                      place.column, (int)(end - start), start);
}

// From a string's opening quote to its closing one, or to the end of the text.
static const char *end_of_string(const char *quote) {
    const char *cursor = quote + 1;
    while (*cursor && *cursor != '"') {
        cursor += cursor[0] == '\\' && cursor[1] ? 2 : 1;
    }
    return cursor;
}

static bool is_string(const char *quote, const char *contents) {
    size_t length = strlen(contents);
    return quote && strncmp(quote + 1, contents, length) == 0 && quote[1 + length] == '"';
}

static bool is_one_of_keys(const char *quote, const char *const *keys) {
    while (*keys && !is_string(quote, *keys)) {
        keys++;
    }
    return *keys && *past_blanks(end_of_string(quote) + 1) == ':';
}

bool json_survey(JsonDocument *document, const char *text, const char *long_list,
                 const char *const *identifying_keys, ReadError *error) {
    static const char marks[] = "\"{}[]";
    *document = (JsonDocument){.text = text};
    const char *last_string = NULL;
    long depth = 0;
    for (const char *cursor = strpbrk(document->text, marks); cursor;
         cursor = strpbrk(cursor + 1, marks)) {
        depth += (*cursor == '{' || *cursor == '[') - (*cursor == '}' || *cursor == ']');
        if (*cursor == '"') {
            last_string = cursor;
            document->has_identifying_key |= depth == 1 && is_one_of_keys(cursor, identifying_keys);
            cursor = end_of_string(cursor);
        } else if (depth > JSON_MAX_DEPTH) {
            Place place = place_of(document->text, cursor);
            return read_error(error,
                              "line %zu, column %zu: nested deeper than the limit of %d levels",
                              place.line, place.column, JSON_MAX_DEPTH);
        } else if (!document->rest && depth == 2 && *cursor == '[' &&
                   is_string(last_string, long_list)) {
            document->rest = cursor + 1;
        } else if (document->rest && !document->end && depth == 1) {
            document->end = cursor;
        }
        document->is_left_open = depth > 0 || *cursor == '\0';
        if (*cursor == '\0') {
            break;
        }
    }
    return *past_blanks(text) != '\0' || read_error(error, "it is empty");
}

bool json_parse(JsonDocument *document, ReadError *error) {
    if (!document->end) {
        document->rest = document->end = document->text;
    }
    size_t before = (size_t)(document->rest - document->text);
    Text outside = {0};
    text_add_bytes(&outside, document->text, before);
    text_add(&outside, document->end);
    char *text = text_finish(&outside);
    if (!text) {
        return read_error(error, "%s", strerror(ENOMEM));
    }
    const char *stop = text;
    errno = 0;
    document->tree = cJSON_ParseWithOpts(text, &stop, true);
    size_t offset = (size_t)(stop - text);
    bool parsed =
        document->tree ||
        syntax_error(document,
                     offset < before ? document->text + offset : document->end + (offset - before),
                     error);
    free(text);
    return parsed;
}

bool json_next_item(JsonDocument *document, ReadError *error) {
    bool needs_comma = document->item != NULL;
    cJSON_Delete(document->item);
    document->item = NULL;
    const char *start = past_blanks(document->rest);
    if (start >= document->end) {
        return true;
    }
    errno = 0;
    if (needs_comma && *start != ',') {
        return syntax_error(document, start, error);
    }
    start += needs_comma;
    size_t length = (size_t)(document->end - start) + 1;
    document->item = cJSON_ParseWithLengthOpts(start, length, &document->rest, false);
    return document->item || syntax_error(document, document->rest, error);
}

void json_close(JsonDocument *document) {
    cJSON_Delete(document->tree);
    cJSON_Delete(document->item);
    *document = (JsonDocument){0};
}
