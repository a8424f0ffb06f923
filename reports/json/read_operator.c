// The inverse of write_operator.c.
#include "reports/json/read_operator.h"

#include <math.h>

#include "reports/json/read_shared.h"

// A list with a count for each of a history's `points`. False if any is unknown.
static bool read_point_counts(const JsonNode *history, const char *key, size_t points,
                              uint32_t *counts) {
    if (node_is_null(history, key)) {
        return false;
    }
    JsonNode list = node_member(history, key);
    bool are_known = true;
    NODE_FOR_EACH(point, &list) {
        if (point.index < points) {
            counts[point.index] = node_small_count(&point, NULL);
            are_known = are_known && !node_is_null(&point, NULL);
        } else {
            node_expected(&list, "no longer than absmax");
        }
    }
    return are_known;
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
    history->lacks_bad_calls =
        !read_point_counts(&node, "bad_calls", history->count, history->bad_calls);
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
    op->excluded_calls = node_count_or(node, "excluded_calls", 0);
    node_require(node, "excluded_calls", op->excluded_calls <= op->calls - op->checked_calls,
                 "no more than the calls that were not checked");
    op->bad_calls = node_count(node, "bad_calls");
}

void read_operator(const JsonNode *node, Operator *op) {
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
