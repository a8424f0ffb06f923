// Parses JSON text, and says where and why if it is not valid.
#ifndef FIRSTNAN_REPORTS_JSON_SYNTAX_H
#define FIRSTNAN_REPORTS_JSON_SYNTAX_H

#include <cJSON.h>

#include "reports/text_file.h"

enum {
    JSON_MAX_DEPTH = 64
};

// The tree, for cJSON_Delete, or NULL.
cJSON *json_parse(const char *text, ReadError *error);

#endif
