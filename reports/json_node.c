// Checks each value's type, and names the place of one that is wrong.
#include "reports/json_node.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static void add_place(Text *text, const JsonNode *node) {
    if (!node->parent) {
        return;
    }
    add_place(text, node->parent);
    if (node->key) {
        text_printf(text, "%s%s", node->parent->parent ? "." : "", node->key);
    } else {
        text_printf(text, "[%zu]", node->index);
    }
}

bool node_failed(const JsonNode *node) {
    return node->error->length > 0 || node->error->failed;
}

void node_expected(const JsonNode *node, const char *what) {
    if (!node_failed(node)) {
        add_place(node->error, node);
        text_printf(node->error, node->json ? " should be %s" : " is missing, and should be %s",
                    what);
    }
}

void *node_allocated(const JsonNode *node, void *memory) {
    if (!memory) {
        node->error->failed = true;
    }
    return memory;
}

JsonNode node_member(const JsonNode *object, const char *key) {
    if (!cJSON_IsObject(object->json)) {
        node_expected(object, "an object");
    }
    return (JsonNode){
        .json = cJSON_GetObjectItemCaseSensitive(object->json, key),
        .parent = object,
        .key = key,
        .error = object->error,
    };
}

JsonNode node_first(const JsonNode *array) {
    JsonNode item = {.parent = array, .error = array->error};
    if (!cJSON_IsArray(array->json)) {
        node_expected(array, "a list");
    } else if (!node_failed(array)) {
        item.json = array->json->child;
    }
    return item;
}

void node_advance(JsonNode *item) {
    item->json = node_failed(item) ? NULL : item->json->next;
    item->index++;
}

static JsonNode choose(const JsonNode *node, const char *key) {
    return key ? node_member(node, key) : *node;
}

bool node_is_null(const JsonNode *node, const char *key) {
    JsonNode value = choose(node, key);
    return !value.json || cJSON_IsNull(value.json);
}

bool node_bool(const JsonNode *node, const char *key) {
    JsonNode value = choose(node, key);
    if (!cJSON_IsBool(value.json)) {
        node_expected(&value, "true or false");
    }
    return cJSON_IsTrue(value.json);
}

double node_double(const JsonNode *node, const char *key) {
    JsonNode value = choose(node, key);
    double number = cJSON_GetNumberValue(value.json); // NaN for any other type
    if (!isfinite(number)) {
        node_expected(&value, "a number");
        return 0;
    }
    return number;
}

static uint64_t count_below(const JsonNode *node, const char *key, double limit) {
    JsonNode value = choose(node, key);
    double number = cJSON_GetNumberValue(value.json);
    if (number >= 0 && number < limit && number == floor(number)) {
        return (uint64_t)number;
    }
    node_expected(&value, number >= limit ? "smaller" : "a whole number, 0 or more");
    return 0;
}

uint64_t node_count(const JsonNode *node, const char *key) {
    return count_below(node, key, 0x1p64);
}

int node_int_or(const JsonNode *node, const char *key, int if_null) {
    return node_is_null(node, key) ? if_null : (int)count_below(node, key, INT_MAX + 1.0);
}

const char *node_text(const JsonNode *node, const char *key) {
    JsonNode value = choose(node, key);
    const char *text = cJSON_GetStringValue(value.json);
    if (!text) {
        node_expected(&value, "a string");
    }
    return text ? text : "";
}

char *node_string_or_null(const JsonNode *node, const char *key) {
    return node_is_null(node, key) ? NULL : node_allocated(node, strdup(node_text(node, key)));
}
