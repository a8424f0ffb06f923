// Reads typed values out of a cJSON tree. The first value that is not as expected is remembered
// with its place, such as "operators[2].calls", and reads as zero, so a reader checks only once.
#ifndef FIRSTNAN_REPORTS_JSON_NODE_H
#define FIRSTNAN_REPORTS_JSON_NODE_H

#include <cJSON.h>
#include <stdint.h>

#include "base/list.h"
#include "base/text.h"

typedef struct JsonNode {
    const cJSON *json; // NULL where a member is missing
    const struct JsonNode *parent;
    const char *key; // NULL for an array's item
    size_t index;
    const void *context; // the reader's own, handed down from the root
    Text *error;         // empty while all is well
} JsonNode;

// Whether it is one of the strings that `json_double` writes for NaN and Inf.
bool json_names_nonfinite(const char *text);

JsonNode node_member(const JsonNode *object, const char *key);

// Visits each item of `array`, until something is wrong.
#define NODE_FOR_EACH(item, array)                                                                 \
    for (JsonNode item = node_first(array); (item).json; node_advance(&(item)))

// Fills `list` from the array `key` of `object`, by `read_item(node, item)`.
#define NODE_READ_LIST(object, key, list, read_item)                                               \
    do {                                                                                           \
        JsonNode array = node_member(object, key);                                                 \
        NODE_FOR_EACH(item, &array) {                                                              \
            void *slot = node_allocated(&item, LIST_APPEND(list));                                 \
            if (slot) {                                                                            \
                read_item(&item, slot);                                                            \
            }                                                                                      \
        }                                                                                          \
    } while (false)

JsonNode node_first(const JsonNode *array);
void node_advance(JsonNode *item);

// Records that the node should have been `what`, such as "a string".
void node_expected(const JsonNode *node, const char *what);
void node_require(const JsonNode *object, const char *key, bool holds, const char *what);
bool node_failed(const JsonNode *node);

// Passes on what an allocation gave, and records its failure.
void *node_allocated(const JsonNode *node, void *memory);

// The readers below take the member `key` of `node`, or the node itself when `key` is NULL.

bool node_is_null(const JsonNode *node, const char *key); // or missing
bool node_bool(const JsonNode *node, const char *key);
double node_double(const JsonNode *node, const char *key);
uint64_t node_count(const JsonNode *node, const char *key);

// Also takes the strings "nan", "+inf" and "-inf".
double node_any_double(const JsonNode *node, const char *key);

double node_double_or(const JsonNode *node, const char *key, double if_null);
uint64_t node_count_or(const JsonNode *node, const char *key, uint64_t if_null);

// Which of the `count` names it is. A name that is NULL stands for null.
unsigned node_choice(const JsonNode *node, const char *key, const char *(*name_of)(unsigned),
                     unsigned count);

// A count that fits an int, or `if_null`.
int node_int_or(const JsonNode *node, const char *key, int if_null);

// A count that fits 32 bits, or 0 for null.
uint32_t node_small_count(const JsonNode *node, const char *key);

// Borrowed from the tree, and never NULL.
const char *node_text(const JsonNode *node, const char *key);

// Returns a copy to be freed, or NULL for JSON's null.
char *node_string_or_null(const JsonNode *node, const char *key);

#endif
