// An operator, with its outputs and their histories.
#include "reports/json/write_operator.h"

#include <math.h>

#include "reports/json/write_shared.h"
#include "reports/model/float_format.h"

static void write_history(JsonStream *json, const History *history) {
    json_begin_object(json, "history", JSON_ONE_LINE);
    json_count(json, "calls_per_point", history->calls_per_point);
    json_begin_array(json, "absmax", JSON_ONE_LINE);
    for (size_t i = 0; i < history->count; i++) {
        json_double_or_null(json, NULL, history->absmax[i] >= 0, history->absmax[i]);
    }
    json_end_array(json);
    json_begin_array(json, "steps", JSON_ONE_LINE);
    for (size_t i = 0; i < history->count; i++) {
        json_ordinal(json, NULL, history->steps[i]);
    }
    json_end_array(json);
    json_begin_array(json, "bad_calls", JSON_ONE_LINE);
    for (size_t i = 0; i < history->count; i++) {
        json_count(json, NULL, history->bad_calls[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_output(JsonStream *json, const Output *output) {
    bool is_measured = output->absmax >= 0;
    double headroom = format_headroom_bits(output->dtype, output->absmax);
    json_begin_object(json, NULL, JSON_LINES);
    json_string(json, "name", output->name);
    json_string(json, "tensor", output->tensor);
    json_string(json, "dtype", format_name(output->dtype));
    json_double_or_null(json, "absmax", is_measured, output->absmax);
    json_double_or_null(json, "headroom_bits", isfinite(headroom), floor(100 * headroom) / 100);
    json_bool_or_null(json, "fits_f16", is_measured && output->dtype == FORMAT_F32,
                      output->absmax <= format_limit(FORMAT_F16));
    write_history(json, &output->history);
    json_end_object(json);
}

void write_operator(JsonStream *json, const Operator *op, size_t index) {
    json_begin_object(json, NULL, JSON_LINES);
    json_count(json, "index", index);
    json_string(json, "name", op->name);
    json_string(json, "label", op->label);
    json_count_or_null(json, "pid", op->pid > 0, op->pid);
    write_rank(json, op->rank);
    json_ordinal(json, "graph_node", op->graph_node);
    json_string(json, "method", method_name(op->method));
    json_count(json, "calls", op->calls);
    json_count(json, "checked_calls", op->checked_calls);
    json_count(json, "excluded_calls", op->excluded_calls);
    json_count(json, "bad_calls", op->bad_calls);
    json_ordinal(json, "last_step", op->last_step);
    json_double_or_null(json, "gpu_seconds", op->gpu_seconds > 0, op->gpu_seconds);
    json_string(json, "unchecked_reason", op->unchecked_reason);
    json_string(json, "fallback_reason", op->fallback_reason);
    write_stack(json, &op->stack);
    json_begin_array(json, "outputs", JSON_LINES);
    for (size_t i = 0; i < op->outputs.count; i++) {
        write_output(json, &op->outputs.items[i]);
    }
    json_end_array(json);
    json_end_object(json);
}
