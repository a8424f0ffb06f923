// Reads typed values out of a cJSON tree. The first value that is not as expected is remembered
// with its place, such as "operators[2].calls", and reads as zero, so a reader checks only once.
#ifndef FIRSTNAN_REPORTS_JSON_NODE_H
#define FIRSTNAN_REPORTS_JSON_NODE_H

#include <cJSON.h>
#include <stdint.h>

#include "reports/text.h"

typedef struct JsonNode {
    const cJSON *json; // NULL where a member is missing
    const struct JsonNode *parent;
    const char *key; // NULL for an array's item
    size_t index;
    Text *error; // empty while all is well
} JsonNode;

JsonNode node_member(const JsonNode *object, const char *key);

// Visits each item of `array`, until something is wrong.
#define NODE_FOR_EACH(item, array)                                                                 \
    for (JsonNode item = node_first(array); (item).json; node_advance(&(item)))

JsonNode node_first(const JsonNode *array);
void node_advance(JsonNode *item);

// Records that the node should have been `what`, such as "a string".
void node_expected(const JsonNode *node, const char *what);
bool node_failed(const JsonNode *node);

// Passes on what an allocation gave, and records its failure.
void *node_allocated(const JsonNode *node, void *memory);

// The readers below take the member `key` of `node`, or the node itself when `key` is NULL.

bool node_is_null(const JsonNode *node, const char *key); // or missing
bool node_bool(const JsonNode *node, const char *key);
double node_double(const JsonNode *node, const char *key);
uint64_t node_count(const JsonNode *node, const char *key);

// A count that fits an int, or `if_null`.
int node_int_or(const JsonNode *node, const char *key, int if_null);

// Borrowed from the tree, and never NULL.
const char *node_text(const JsonNode *node, const char *key);

// A copy to be freed, or NULL for null.
char *node_string_or_null(const JsonNode *node, const char *key);

#endif
