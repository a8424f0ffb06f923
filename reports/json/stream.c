// JSON's punctuation, indentation, escapes and numbers.
#include "reports/json/stream.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/terminal.h"

// How many bytes at the start of `string` may stand between quotes as they are.
static size_t plain_length(const char *string) {
    size_t length = 0;
    for (;;) {
        unsigned char byte = (unsigned char)string[length];
        bool needs_escape = byte < ' ' || byte == 0x7f || byte == '"' || byte == '\\' ||
                            (byte == '#' && terminal_opens_command(string + length));
        size_t character = needs_escape ? 0 : byte < 0x80 ? 1 : text_utf8_length(string + length);
        if (character == 0) {
            return length;
        }
        length += character;
    }
}

static void add_escape(Text *text, unsigned char byte) {
    if (byte >= 0x80) {
        text_add(text, u8"\ufffd");
    } else if (byte == '"' || byte == '\\') {
        text_printf(text, "\\%c", byte);
    } else {
        text_printf(text, "\\u%04x", byte);
    }
}

static void add_quoted(Text *text, const char *string) {
    text_add(text, "\"");
    while (*string) {
        size_t length = plain_length(string);
        text_add_bytes(text, string, length);
        string += length;
        if (*string) {
            add_escape(text, (unsigned char)*string++);
        }
    }
    text_add(text, "\"");
}

static void new_line(JsonStream *json) {
    text_add(&json->text, "\n");
    for (unsigned i = 0; i < json->depth; i++) {
        text_add(&json->text, "  ");
    }
}

static void begin_member(JsonStream *json, const char *key) {
    if (json->after_member) {
        text_add(&json->text, json->one_line_depth > 0 ? ", " : ",");
    }
    if (json->depth > 0 && json->one_line_depth == 0) {
        new_line(json);
    }
    if (key) {
        add_quoted(&json->text, key);
        text_add(&json->text, ": ");
    }
    json->after_member = true;
}

static void add_member(JsonStream *json, const char *key, const char *literal) {
    begin_member(json, key);
    text_add(&json->text, literal);
}

static void begin_container(JsonStream *json, const char *key, JsonLayout layout,
                            const char *bracket) {
    add_member(json, key, bracket);
    json->depth++;
    if (layout == JSON_ONE_LINE || json->one_line_depth > 0 ||
        (json->lines_depth > 0 && json->depth > json->lines_depth)) {
        json->one_line_depth++;
    }
    json->after_member = false;
}

static void end_container(JsonStream *json, const char *bracket) {
    json->depth--;
    if (json->one_line_depth > 0) {
        json->one_line_depth--;
    } else if (json->after_member) {
        new_line(json);
    }
    text_add(&json->text, bracket);
    json->after_member = true;
}

void json_begin_object(JsonStream *json, const char *key, JsonLayout layout) {
    begin_container(json, key, layout, "{");
}

void json_begin_array(JsonStream *json, const char *key, JsonLayout layout) {
    begin_container(json, key, layout, "[");
}

void json_end_object(JsonStream *json) {
    end_container(json, "}");
}

void json_end_array(JsonStream *json) {
    end_container(json, "]");
}

void json_null(JsonStream *json, const char *key) {
    add_member(json, key, "null");
}

void json_bool(JsonStream *json, const char *key, bool value) {
    add_member(json, key, value ? "true" : "false");
}

void json_bool_or_null(JsonStream *json, const char *key, bool is_known, bool value) {
    if (is_known) {
        json_bool(json, key, value);
    } else {
        json_null(json, key);
    }
}

// Most of a large report is counts, and printf would take most of the time to write it.
void json_count(JsonStream *json, const char *key, uint64_t value) {
    char digits[sizeof "18446744073709551615"] = {0};
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    add_member(json, key, first);
}

void json_count_or_null(JsonStream *json, const char *key, bool is_known, uint64_t value) {
    if (is_known) {
        json_count(json, key, value);
    } else {
        json_null(json, key);
    }
}

void json_ordinal(JsonStream *json, const char *key, uint64_t value) {
    json_count_or_null(json, key, value > 0, value);
}

static bool reads_back_as(const char *digits, double value) {
    double read = 0;
    return text_to_double(digits, &read) && read == value;
}

void json_double(JsonStream *json, const char *key, double value) {
    if (!isfinite(value)) {
        json_string(json, key, isnan(value) ? "nan" : value > 0 ? "+inf" : "-inf");
        return;
    }
    begin_member(json, key);
    if (fabs(value) <= FLT_MAX && (float)value == value) { // too few digits seldom fit a float
        text_printf(&json->text, "%.*g", DBL_DECIMAL_DIG, value);
        return;
    }
    char *short_form = text_format("%.*g", DBL_DIG, value);
    if (!short_form) {
        json->text.failed = true;
    } else if (reads_back_as(short_form, value)) {
        text_add(&json->text, short_form);
    } else {
        text_printf(&json->text, "%.*g", DBL_DECIMAL_DIG, value);
    }
    free(short_form);
}

void json_double_or_null(JsonStream *json, const char *key, bool is_known, double value) {
    if (is_known) {
        json_double(json, key, value);
    } else {
        json_null(json, key);
    }
}

void json_string(JsonStream *json, const char *key, const char *value) {
    if (!value) {
        json_null(json, key);
        return;
    }
    begin_member(json, key);
    add_quoted(&json->text, value);
}

void json_copy_member(JsonStream *json, const char *member, size_t length) {
    begin_member(json, NULL);
    text_add_bytes(&json->text, member, length);
}

char *json_finish(JsonStream *json) {
    text_add(&json->text, "\n");
    return text_finish(&json->text);
}
