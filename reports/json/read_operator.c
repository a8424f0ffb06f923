// The inverse of write_operator.c.
#include "reports/json/read_operator.h"

#include <math.h>

#include "reports/json/read_shared.h"

// A list with a count for each of a history's `points`.
static void read_point_counts(const JsonNode *history, const char *key, size_t points,
                              uint32_t *counts) {
    JsonNode list = node_member(history, key);
    node_require(history, key, (size_t)cJSON_GetArraySize(list.json) == points,
                 "a list as long as absmax");
    NODE_FOR_EACH(point, &list) {
        counts[point.index] = node_small_count(&point, NULL);
    }
}

static void read_history(const JsonNode *output, History *history) {
    JsonNode node = node_member(output, "history");
    history->calls_per_point = node_count(&node, "calls_per_point");
    JsonNode points = node_member(&node, "absmax");
    NODE_FOR_EACH(point, &points) {
        if (history->count < HISTORY_POINTS) {
            history->absmax[history->count++] = node_double_or(&point, NULL, -1);
        } else {
            node_expected(&points, "a shorter list");
        }
    }
    read_point_counts(&node, "steps", history->count, history->steps);
    read_point_counts(&node, "bad_calls", history->count, history->bad_calls);
}

static void read_output(const JsonNode *node, Output *output) {
    output->name = node_string_or_null(node, "name");
    output->tensor = node_string_or_null(node, "tensor");
    output->dtype = read_dtype(node);
    output->absmax = node_double_or(node, "absmax", NAN);
    read_history(node, &output->history);
}

static void read_calls(const JsonNode *node, Operator *op) {
    op->calls = node_count(node, "calls");
    op->checked_calls = node_count(node, "checked_calls");
    node_require(node, "checked_calls", op->checked_calls <= op->calls, "no more than calls");
    op->excluded_calls = node_count(node, "excluded_calls");
    node_require(node, "excluded_calls", op->excluded_calls <= op->calls - op->checked_calls,
                 "no more than the calls that were not checked");
    op->bad_calls = node_count(node, "bad_calls");
}

void read_operator(const JsonNode *node, Operator *op) {
    node_require(node, "index", node_count_or(node, "index", node->index) == node->index,
                 "its place in the list; " KEEP_OPERATORS);
    op->name = node_string_or_null(node, "name");
    op->label = node_string_or_null(node, "label");
    op->pid = node_int_or(node, "pid", 0);
    op->rank = read_rank(node);
    op->graph_node = node_count_or(node, "graph_node", 0);
    op->method = node_choice(node, "method", method_name, METHOD_INFERRED + 1);
    read_calls(node, op);
    op->last_step = node_count_or(node, "last_step", 0);
    op->gpu_seconds = node_double_or(node, "gpu_seconds", 0);
    op->unchecked_reason = node_string_or_null(node, "unchecked_reason");
    op->fallback_reason = node_string_or_null(node, "fallback_reason");
    read_stack(node, &op->stack);
    NODE_READ_LIST(node, "outputs", &op->outputs, read_output);
}
