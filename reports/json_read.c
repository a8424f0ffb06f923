// The inverse of json_write.c. It trusts nothing that the renderings rely on, such as an index.
#include "reports/json_read.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/float_format.h"
#include "reports/json_node.h"

// Fills `list` from the array `key` of `object`, by `read_item(node, item)`.
#define READ_LIST(object, key, list, read_item)                                                    \
    do {                                                                                           \
        JsonNode array = node_member(object, key);                                                 \
        NODE_FOR_EACH(item, &array) {                                                              \
            void *slot = node_allocated(&item, LIST_APPEND(list));                                 \
            if (slot) {                                                                            \
                read_item(&item, slot);                                                            \
            }                                                                                      \
        }                                                                                          \
    } while (false)

static void expect_member(const JsonNode *object, const char *key, bool holds, const char *what) {
    if (!holds) {
        JsonNode member = node_member(object, key);
        node_expected(&member, what);
    }
}

static void read_string(const JsonNode *node, char **string) {
    *string = node_allocated(node, strdup(node_text(node, NULL)));
}

static FloatFormat read_dtype(const JsonNode *object) {
    FloatFormat format = FORMAT_F32;
    bool known = format_from_name(node_text(object, "dtype"), &format);
    expect_member(object, "dtype", known, "a float format, such as \"f32\"");
    return format;
}

static Method read_method(const JsonNode *object) {
    if (node_is_null(object, "method")) {
        return METHOD_NONE;
    }
    for (Method method = METHOD_SCAN; method <= METHOD_INFERRED; method++) {
        if (strcmp(node_text(object, "method"), method_name(method)) == 0) {
            return method;
        }
    }
    expect_member(object, "method", false, "\"scan\", \"probe\", \"inferred\" or null");
    return METHOD_NONE;
}

static BadValue read_bad_value(const JsonNode *object) {
    for (BadValue value = VALUE_NAN; value <= VALUE_NEG_INF; value++) {
        if (strcmp(node_text(object, "value"), bad_value_name(value)) == 0) {
            return value;
        }
    }
    expect_member(object, "value", false, "\"nan\", \"+inf\" or \"-inf\"");
    return VALUE_NAN;
}

static uint64_t read_offset(const JsonNode *object) {
    const char *text = node_text(object, "offset");
    char *end = NULL;
    errno = 0;
    uint64_t offset = strtoull(text, &end, 16);
    expect_member(object, "offset", strncmp(text, "0x", 2) == 0 && *end == '\0' && errno == 0,
                  "an address, such as \"0x1a2b\"");
    return offset;
}

static void read_frame(const JsonNode *node, Frame *frame) {
    frame->function = node_string_or_null(node, "function");
    frame->file = node_string_or_null(node, "file");
    frame->line = (unsigned)node_int_or(node, "line", 0);
    frame->module = node_string_or_null(node, "module");
    frame->build_id = node_string_or_null(node, "build_id");
    frame->offset = read_offset(node);
}

static double read_double_or(const JsonNode *node, const char *key, double if_null) {
    return node_is_null(node, key) ? if_null : node_double(node, key);
}

static uint64_t read_count_or(const JsonNode *node, const char *key, uint64_t if_null) {
    return node_is_null(node, key) ? if_null : node_count(node, key);
}

static void read_history(const JsonNode *output, History *history) {
    JsonNode node = node_member(output, "history");
    history->calls_per_point = node_count(&node, "calls_per_point");
    JsonNode points = node_member(&node, "absmax");
    NODE_FOR_EACH(point, &points) {
        if (history->count < HISTORY_POINTS) {
            history->absmax[history->count++] = read_double_or(&point, NULL, -1);
        } else {
            node_expected(&points, "a shorter list");
        }
    }
}

static void read_output(const JsonNode *node, Output *output) {
    output->name = node_string_or_null(node, "name");
    output->dtype = read_dtype(node);
    output->absmax = read_double_or(node, "absmax", NAN);
    read_history(node, &output->history);
}

static void read_operator(const JsonNode *node, Operator *op) {
    op->name = node_string_or_null(node, "name");
    op->pid = node_int_or(node, "pid", 0);
    op->method = read_method(node);
    op->calls = node_count(node, "calls");
    op->checked_calls = node_count(node, "checked_calls");
    expect_member(node, "checked_calls", op->checked_calls <= op->calls, "no more than calls");
    op->bad_calls = node_count(node, "bad_calls");
    op->unchecked_reason = node_string_or_null(node, "unchecked_reason");
    op->fallback_reason = node_string_or_null(node, "fallback_reason");
    READ_LIST(node, "stack", &op->stack, read_frame);
    READ_LIST(node, "outputs", &op->outputs, read_output);
}

static size_t read_operator_index(const JsonNode *object, size_t operator_count) {
    size_t index = node_count(object, "operator");
    expect_member(object, "operator", index < operator_count, "an index into operators");
    return index;
}

static void read_bad_output(const JsonNode *finding, BadOutput *output) {
    JsonNode node = node_member(finding, "output");
    output->name = node_string_or_null(&node, "name");
    output->nan = node_count(&node, "nan");
    output->pos_inf = node_count(&node, "pos_inf");
    output->neg_inf = node_count(&node, "neg_inf");
    output->first_index = read_count_or(&node, "first_index", UNKNOWN_INDEX);
    output->elements = read_count_or(&node, "elements", 0);
}

static void read_input(const JsonNode *node, Input *input) {
    input->name = node_string_or_null(node, "name");
    input->dtype = read_dtype(node);
    if (!node_is_null(node, "bad")) {
        input->state = node_bool(node, "bad") ? INPUT_BAD : INPUT_FINITE;
    }
}

static void read_source(const JsonNode *finding, SourceLine *source) {
    if (!node_is_null(finding, "source")) {
        JsonNode node = node_member(finding, "source");
        source->file = node_string_or_null(&node, "file");
        source->line = node_int_or(&node, "line", 0);
    }
}

static void read_path(const JsonNode *node, size_t operator_count, Finding *finding) {
    JsonNode path = node_member(node, "path");
    NODE_FOR_EACH(item, &path) {
        PathStep *step = node_allocated(&item, LIST_APPEND(&finding->path));
        if (step) {
            step->operator_index = read_operator_index(&item, operator_count);
            step->call = node_count(&item, "call");
        }
    }
}

static void read_finding(const JsonNode *node, size_t operator_count, Finding *finding) {
    finding->operator_index = read_operator_index(node, operator_count);
    finding->call = node_count(node, "call");
    finding->last_call = node_count(node, "last_call");
    finding->count = node_count(node, "count");
    finding->sequence = node_count(node, "sequence");
    finding->time = node_double(node, "time");
    finding->value = read_bad_value(node);
    finding->dtype = read_dtype(node);
    finding->ambiguous = node_bool(node, "ambiguous");
    read_source(node, &finding->source);
    read_bad_output(node, &finding->output);
    READ_LIST(node, "inputs", &finding->inputs, read_input);
    read_path(node, operator_count, finding);
}

static void read_findings(const JsonNode *root, Report *report) {
    JsonNode findings = node_member(root, "findings");
    NODE_FOR_EACH(item, &findings) {
        Finding *finding = node_allocated(&item, LIST_APPEND(&report->findings));
        if (finding) {
            read_finding(&item, report->operators.count, finding);
        }
    }
}

static void read_api_error(const JsonNode *node, ApiError *error) {
    error->call = node_string_or_null(node, "call");
    error->status = node_string_or_null(node, "status");
    error->count = node_count(node, "count");
    READ_LIST(node, "stack", &error->stack, read_frame);
}

static void read_device(const JsonNode *node, Device *device) {
    device->name = node_string_or_null(node, "name");
    device->driver_version = node_int_or(node, "driver_version", 0);
}

static void read_process(const JsonNode *root, Process *process) {
    JsonNode node = node_member(root, "process");
    READ_LIST(&node, "command", &process->command, read_string);
    process->pid = node_int_or(&node, "pid", 0);
    process->exit_code = node_int_or(&node, "exit_code", -1);
    process->signal = node_int_or(&node, "signal", 0);
    process->finished = node_bool(&node, "finished");
}

static bool is_known_format(const JsonNode *root) {
    double format = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(root->json, "format"));
    if (format > REPORT_FORMAT) {
        text_printf(root->error, "it has format %g, and this firstnan reads format %d: update it",
                    format, REPORT_FORMAT);
    } else if (format != REPORT_FORMAT || node_is_null(root, "verdict")) {
        text_add(root->error, "it is JSON, but not a firstnan report");
    }
    return !node_failed(root);
}

static void read_report(const JsonNode *root, Report *report) {
    READ_LIST(root, "operators", &report->operators, read_operator);
    read_findings(root, report);
    JsonNode coverage = node_member(root, "coverage");
    report->min_coverage = node_double(&coverage, "min_percent");
    READ_LIST(root, "problems", &report->problems, read_string);
    READ_LIST(root, "api_errors", &report->api_errors, read_api_error);
    read_process(root, &report->process);
    READ_LIST(root, "devices", &report->devices, read_device);
}

static void describe_syntax_error(Text *error, const char *text, const char *place) {
    size_t line = 1;
    const char *line_start = text;
    for (const char *cursor = text; cursor < place; cursor++) {
        if (*cursor == '\n') {
            line++;
            line_start = cursor + 1;
        }
    }
    const char *next_line = place + strcspn(place, "\n");
    bool on_last_line = next_line[strspn(next_line, " \t\r\n")] == '\0';
    text_printf(error, "line %zu, column %td: not valid JSON%s", line, place - line_start + 1,
                on_last_line ? "; the file may be cut short" : "");
}

static bool fail(ReadError *error, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return false;
}

bool report_from_json(const char *text, Report *report, ReadError *error) {
    *report = report_empty();
    Text complaint = {0};
    const char *end = text;
    cJSON *tree = cJSON_ParseWithOpts(text, &end, true);
    JsonNode root = {.json = tree, .error = &complaint};
    if (!tree) {
        describe_syntax_error(&complaint, text, end);
    } else if (is_known_format(&root)) {
        read_report(&root, report);
    }
    cJSON_Delete(tree);
    if (!node_failed(&root)) {
        return true;
    }
    report_free(report);
    char *message = text_finish(&complaint);
    fail(error, message ? message : strerror(ENOMEM));
    free(message);
    return false;
}

bool report_load(const char *path, Report *report, ReadError *error) {
    *report = report_empty();
    FILE *file = fopen(path, "re");
    if (!file) {
        return fail(error, strerror(errno));
    }
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    bool loaded = false;
    if (length < 0 || ferror(file)) {
        fail(error, feof(file) ? "it is empty" : strerror(errno));
    } else if (text[length - 1] == '\0') {
        fail(error, "it holds a zero byte, so it is not JSON");
    } else {
        loaded = report_from_json(text, report, error);
    }
    free(text);
    fclose(file);
    return loaded;
}
