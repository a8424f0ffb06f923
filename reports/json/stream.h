// Writes strict, indented JSON, one value after another.
//
// It does without cJSON because it also runs inside the preloaded library. Programs embed their
// own cJSON, of any version, and the library must neither bind to that nor bring a second one.
#ifndef FIRSTNAN_REPORTS_JSON_STREAM_H
#define FIRSTNAN_REPORTS_JSON_STREAM_H

#include <stdint.h>

#include "base/text.h"

typedef enum {
    JSON_LINES,   // each member on a line of its own
    JSON_ONE_LINE // all that it holds on one line
} JsonLayout;

// A zeroed stream is ready for its one top-level value.
typedef struct {
    Text text;
    unsigned depth;
    unsigned one_line_depth; // how many of the open containers share the current line
    unsigned lines_depth;    // if not 0, containers deeper than this are all on one line
    bool after_member;
} JsonStream;

// `key` is NULL for an array's items and at the top level.
void json_begin_object(JsonStream *json, const char *key, JsonLayout layout);
void json_begin_array(JsonStream *json, const char *key, JsonLayout layout);
void json_end_object(JsonStream *json);
void json_end_array(JsonStream *json);

void json_null(JsonStream *json, const char *key);
void json_bool(JsonStream *json, const char *key, bool value);
void json_bool_or_null(JsonStream *json, const char *key, bool is_known, bool value);
void json_count(JsonStream *json, const char *key, uint64_t value);
void json_count_or_null(JsonStream *json, const char *key, bool is_known, uint64_t value);

// For what counts from 1, such as a step or a line: 0 becomes null.
void json_ordinal(JsonStream *json, const char *key, uint64_t value);

// With as many digits as it takes to read back the same double. JSON has no NaN or Inf, so those
// become the strings "nan", "+inf" and "-inf".
void json_double(JsonStream *json, const char *key, double value);
void json_double_or_null(JsonStream *json, const char *key, bool is_known, double value);

// NULL becomes null, and each byte that is not valid UTF-8 becomes U+FFFD.
void json_string(JsonStream *json, const char *key, const char *value);

// Adds `length` bytes that another stream has written for one member, with its key.
void json_copy_member(JsonStream *json, const char *member, size_t length);

// The text, to be freed, or NULL if memory ran out.
char *json_finish(JsonStream *json);

#endif
