// JSON's punctuation, indentation, escapes and numbers.
#include "reports/json_stream.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void add_quoted(Text *text, const char *string) {
    text_add(text, "\"");
    while (*string) {
        size_t length = text_utf8_length(string);
        unsigned char byte = (unsigned char)*string;
        if (length == 0) {
            text_add(text, u8"\ufffd");
            length = 1;
        } else if (byte == '"' || byte == '\\') {
            text_printf(text, "\\%c", byte);
        } else if (byte < ' ' || byte == 0x7f) {
            text_printf(text, "\\u%04x", byte);
        } else {
            text_add_bytes(text, string, length);
        }
        string += length;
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
    if (layout == JSON_ONE_LINE || json->one_line_depth > 0) {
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

void json_count(JsonStream *json, const char *key, uint64_t value) {
    begin_member(json, key);
    text_printf(&json->text, "%" PRIu64, value);
}

static bool reads_back_as(const char *digits, double value) {
    double read = 0;
    return text_to_double(digits, &read) && read == value;
}

void json_double(JsonStream *json, const char *key, double value) {
    if (!isfinite(value)) {
        json_null(json, key);
        return;
    }
    begin_member(json, key);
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

void json_string(JsonStream *json, const char *key, const char *value) {
    if (!value) {
        json_null(json, key);
        return;
    }
    begin_member(json, key);
    add_quoted(&json->text, value);
}

char *json_finish(JsonStream *json) {
    text_add(&json->text, "\n");
    return text_finish(&json->text);
}
