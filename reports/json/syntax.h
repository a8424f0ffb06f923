// Parses JSON text, and says where and why if it is not valid.
//
// A tree takes several times the memory of its text. So one long list at the top level is left
// empty in the tree, and its items are parsed one at a time.
#ifndef FIRSTNAN_REPORTS_JSON_SYNTAX_H
#define FIRSTNAN_REPORTS_JSON_SYNTAX_H

#include <cJSON.h>

#include "base/text_file.h"

enum {
    JSON_MAX_DEPTH = 64
};

typedef struct {
    cJSON *tree;
    cJSON *item; // the long list's latest
    const char *text;
    const char *rest, *end; // what is left of that list, up to its closing bracket
    bool is_left_open;      // the text ends inside a string, list or object
    bool has_identifying_key;
} JsonDocument;

// Checks the depth, finds the long list, and looks at the top level for any of the identifying
// keys, which end with NULL. It allocates nothing. The document borrows `text`.
bool json_survey(JsonDocument *document, const char *text, const char *long_list,
                 const char *const *identifying_keys, ReadError *error);

// Makes the tree of a document that has been surveyed.
bool json_parse(JsonDocument *document, ReadError *error);

// Replaces `item` by the next one, or by NULL after the last.
bool json_next_item(JsonDocument *document, ReadError *error);

void json_close(JsonDocument *document);

#endif
