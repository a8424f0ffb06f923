// Checks each value's type, and names the place of one that is wrong.
#include "reports/json/node.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool json_names_nonfinite(const char *text) {
    return strcmp(text, "nan") == 0 || strcmp(text, "+inf") == 0 || strcmp(text, "-inf") == 0;
}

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

void node_require(const JsonNode *object, const char *key, bool holds, const char *what) {
    if (!holds) {
        JsonNode member = node_member(object, key);
        node_expected(&member, what);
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
        .context = object->context,
        .error = object->error,
    };
}

JsonNode node_first(const JsonNode *array) {
    JsonNode item = {.parent = array, .context = array->context, .error = array->error};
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

double node_any_double(const JsonNode *node, const char *key) {
    const char *text = cJSON_GetStringValue(choose(node, key).json);
    return text && json_names_nonfinite(text) ? strtod(text, NULL) : node_double(node, key);
}

double node_double_or(const JsonNode *node, const char *key, double if_null) {
    return node_is_null(node, key) ? if_null : node_any_double(node, key);
}

uint64_t node_count_or(const JsonNode *node, const char *key, uint64_t if_null) {
    return node_is_null(node, key) ? if_null : node_count(node, key);
}

static void expect_choice(const JsonNode *node, const char *(*name_of)(unsigned), unsigned count) {
    Text text = {0};
    for (unsigned i = 0; i < count; i++) {
        text_add(&text, i == 0 ? "" : i + 1 < count ? ", " : " or ");
        if (name_of(i)) {
            text_printf(&text, "\"%s\"", name_of(i));
        } else {
            text_add(&text, "null");
        }
    }
    char *choices = node_allocated(node, text_finish(&text));
    if (choices) {
        node_expected(node, choices);
    }
    free(choices);
}

unsigned node_choice(const JsonNode *node, const char *key, const char *(*name_of)(unsigned),
                     unsigned count) {
    JsonNode value = choose(node, key);
    const char *text = cJSON_GetStringValue(value.json);
    for (unsigned i = 0; i < count; i++) {
        if (name_of(i) ? text && strcmp(text, name_of(i)) == 0 : node_is_null(&value, NULL)) {
            return i;
        }
    }
    expect_choice(&value, name_of, count);
    return 0;
}

uint32_t node_small_count(const JsonNode *node, const char *key) {
    return node_is_null(node, key) ? 0 : (uint32_t)count_below(node, key, 0x1p32);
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
