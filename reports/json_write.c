// Writes each part of the model under its keys. Every key is always there, null when unknown.
#include "reports/json_write.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "reports/file.h"
#include "reports/float_format.h"
#include "reports/json_stream.h"

static void write_count_if(JsonStream *json, const char *key, bool known, uint64_t value) {
    if (known) {
        json_count(json, key, value);
    } else {
        json_null(json, key);
    }
}

static void write_strings(JsonStream *json, const char *key, JsonLayout layout,
                          const Strings *strings) {
    json_begin_array(json, key, layout);
    for (size_t i = 0; i < strings->count; i++) {
        json_string(json, NULL, strings->items[i]);
    }
    json_end_array(json);
}

static void write_frame(JsonStream *json, const Frame *frame) {
    char offset[sizeof "0x" + 16];
    snprintf(offset, sizeof offset, "0x%" PRIx64, frame->offset);
    json_begin_object(json, NULL, JSON_ONE_LINE);
    json_string(json, "function", frame->function);
    json_string(json, "file", frame->file);
    write_count_if(json, "line", frame->line > 0, frame->line);
    json_string(json, "module", frame->module);
    json_string(json, "build_id", frame->build_id);
    json_string(json, "offset", offset);
    json_end_object(json);
}

static void write_stack(JsonStream *json, const Stack *stack) {
    json_begin_array(json, "stack", JSON_LINES);
    for (size_t i = 0; i < stack->count; i++) {
        write_frame(json, &stack->items[i]);
    }
    json_end_array(json);
}

static void write_bad_output(JsonStream *json, const BadOutput *output) {
    json_begin_object(json, "output", JSON_ONE_LINE);
    json_string(json, "name", output->name);
    json_count(json, "nan", output->nan);
    json_count(json, "pos_inf", output->pos_inf);
    json_count(json, "neg_inf", output->neg_inf);
    write_count_if(json, "first_index", output->first_index != UNKNOWN_INDEX, output->first_index);
    write_count_if(json, "elements", output->elements > 0, output->elements);
    json_end_object(json);
}

static void write_source(JsonStream *json, const SourceLine *source) {
    if (!source->file) {
        json_null(json, "source");
        return;
    }
    json_begin_object(json, "source", JSON_ONE_LINE);
    json_string(json, "file", source->file);
    json_count(json, "line", source->line);
    json_end_object(json);
}

static void write_inputs(JsonStream *json, const Finding *finding) {
    json_begin_array(json, "inputs", JSON_LINES);
    for (size_t i = 0; i < finding->inputs.count; i++) {
        const Input *input = &finding->inputs.items[i];
        json_begin_object(json, NULL, JSON_ONE_LINE);
        json_string(json, "name", input->name);
        json_string(json, "dtype", format_name(input->dtype));
        if (input->state == INPUT_UNKNOWN) {
            json_null(json, "bad");
        } else {
            json_bool(json, "bad", input->state == INPUT_BAD);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_call(JsonStream *json, const Report *report, size_t operator_index,
                       uint64_t call) {
    json_string(json, "op", report->operators.items[operator_index].name);
    json_count(json, "operator", operator_index);
    json_count(json, "call", call);
}

static void write_path(JsonStream *json, const Report *report, const Finding *finding) {
    json_begin_array(json, "path", JSON_LINES);
    for (size_t i = 0; i < finding->path.count; i++) {
        const PathStep *step = &finding->path.items[i];
        json_begin_object(json, NULL, JSON_ONE_LINE);
        write_call(json, report, step->operator_index, step->call);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_finding(JsonStream *json, const char *key, const Report *report,
                          const Finding *finding) {
    json_begin_object(json, key, JSON_LINES);
    write_call(json, report, finding->operator_index, finding->call);
    json_null(json, "step");
    json_null(json, "rank");
    json_string(json, "value", bad_value_name(finding->value));
    json_string(json, "dtype", format_name(finding->dtype));
    json_null(json, "cause");
    json_null(json, "fate");
    json_string(json, "severity", "error");
    json_bool(json, "ambiguous", finding->ambiguous);
    json_count(json, "count", finding->count);
    json_count(json, "last_call", finding->last_call);
    json_count(json, "sequence", finding->sequence);
    json_double(json, "time", finding->time);
    write_source(json, &finding->source);
    write_stack(json, &report->operators.items[finding->operator_index].stack);
    write_bad_output(json, &finding->output);
    write_inputs(json, finding);
    write_path(json, report, finding);
    json_end_object(json);
}

static void write_findings(JsonStream *json, const Report *report) {
    const Finding *first_bad = report_first_bad(report);
    if (first_bad) {
        write_finding(json, "first_bad", report, first_bad);
    } else {
        json_null(json, "first_bad");
    }
    json_begin_array(json, "findings", JSON_LINES);
    for (size_t i = 0; i < report->findings.count; i++) {
        write_finding(json, NULL, report, &report->findings.items[i]);
    }
    json_end_array(json);
}

static void write_coverage(JsonStream *json, const Report *report) {
    Coverage coverage = report_coverage(report);
    json_begin_object(json, "coverage", JSON_LINES);
    json_count(json, "ops", coverage.ops);
    json_count(json, "checked", coverage.checked);
    json_double(json, "min_percent", report->min_coverage);
    json_begin_array(json, "unchecked", JSON_LINES);
    for (size_t i = 0; i < report->operators.count; i++) {
        const Operator *op = &report->operators.items[i];
        if (op->checked_calls < op->calls) {
            json_begin_object(json, NULL, JSON_ONE_LINE);
            json_string(json, "name", op->name);
            json_count(json, "operator", i);
            json_count(json, "calls", op->calls - op->checked_calls);
            json_string(json, "reason", op->unchecked_reason);
            json_end_object(json);
        }
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_history(JsonStream *json, const History *history) {
    json_begin_object(json, "history", JSON_ONE_LINE);
    json_count(json, "calls_per_point", history->calls_per_point);
    json_begin_array(json, "absmax", JSON_ONE_LINE);
    for (size_t i = 0; i < history->count; i++) {
        json_double(json, NULL, history->absmax[i] < 0 ? NAN : history->absmax[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_operator(JsonStream *json, const Operator *op) {
    json_begin_object(json, NULL, JSON_LINES);
    json_string(json, "name", op->name);
    write_count_if(json, "pid", op->pid > 0, op->pid);
    json_string(json, "method", method_name(op->method));
    json_count(json, "calls", op->calls);
    json_count(json, "checked_calls", op->checked_calls);
    json_count(json, "bad_calls", op->bad_calls);
    json_string(json, "unchecked_reason", op->unchecked_reason);
    json_string(json, "fallback_reason", op->fallback_reason);
    write_stack(json, &op->stack);
    json_begin_array(json, "outputs", JSON_LINES);
    for (size_t i = 0; i < op->outputs.count; i++) {
        const Output *output = &op->outputs.items[i];
        json_begin_object(json, NULL, JSON_LINES);
        json_string(json, "name", output->name);
        json_string(json, "dtype", format_name(output->dtype));
        json_double(json, "absmax", output->absmax);
        write_history(json, &output->history);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_operators(JsonStream *json, const Report *report) {
    json_begin_array(json, "operators", JSON_LINES);
    for (size_t i = 0; i < report->operators.count; i++) {
        write_operator(json, &report->operators.items[i]);
    }
    json_end_array(json);
}

static void write_api_errors(JsonStream *json, const Report *report) {
    json_begin_array(json, "api_errors", JSON_LINES);
    for (size_t i = 0; i < report->api_errors.count; i++) {
        const ApiError *error = &report->api_errors.items[i];
        json_begin_object(json, NULL, JSON_LINES);
        json_string(json, "call", error->call);
        json_string(json, "status", error->status);
        json_count(json, "count", error->count);
        json_null(json, "memory");
        write_stack(json, &error->stack);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_process(JsonStream *json, const Process *process) {
    json_begin_object(json, "process", JSON_LINES);
    write_strings(json, "command", JSON_ONE_LINE, &process->command);
    write_count_if(json, "pid", process->pid > 0, process->pid);
    write_count_if(json, "exit_code", process->exit_code >= 0, process->exit_code);
    write_count_if(json, "signal", process->signal > 0, process->signal);
    json_bool(json, "finished", process->finished);
    json_end_object(json);
}

static void write_devices(JsonStream *json, const Report *report) {
    json_begin_array(json, "devices", JSON_LINES);
    for (size_t i = 0; i < report->devices.count; i++) {
        const Device *device = &report->devices.items[i];
        json_begin_object(json, NULL, JSON_ONE_LINE);
        json_string(json, "name", device->name);
        write_count_if(json, "driver_version", device->driver_version > 0, device->driver_version);
        json_end_object(json);
    }
    json_end_array(json);
}

char *report_to_json(const Report *report) {
    JsonStream json = {0};
    json_begin_object(&json, NULL, JSON_LINES);
    json_count(&json, "format", REPORT_FORMAT);
    json_string(&json, "firstnan_version", FIRSTNAN_VERSION);
    json_string(&json, "verdict", verdict_name(report_verdict(report)));
    write_findings(&json, report);
    write_coverage(&json, report);
    write_strings(&json, "problems", JSON_LINES, &report->problems);
    write_api_errors(&json, report);
    write_process(&json, &report->process);
    write_devices(&json, report);
    write_operators(&json, report);
    json_end_object(&json);
    return json_finish(&json);
}

bool report_save(const Report *report, const char *path) {
    char *text = report_to_json(report);
    if (!text) {
        errno = ENOMEM;
        return false;
    }
    bool saved = file_replace(path, text);
    int error = errno;
    free(text);
    errno = error;
    return saved;
}
