// What follows from a report's data, namely its coverage and its verdict, and the data's upkeep.
#include "reports/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Report report_empty(void) {
    return (Report){.min_coverage = 100, .process = {.exit_code = -1}};
}

bool strings_add(Strings *strings, const char *text) {
    char *copy = strdup(text);
    char **slot = copy ? LIST_APPEND(strings) : NULL;
    if (!slot) {
        free(copy);
        return false;
    }
    *slot = copy;
    return true;
}

void strings_free(Strings *strings) {
    for (size_t i = 0; i < strings->count; i++) {
        free(strings->items[i]);
    }
    free(strings->items);
    *strings = (Strings){0};
}

void frame_free(Frame *frame) {
    free(frame->module);
    free(frame->build_id);
    free(frame->function);
    free(frame->file);
}

void stack_free(Stack *stack) {
    for (size_t i = 0; i < stack->count; i++) {
        frame_free(&stack->items[i]);
    }
    free(stack->items);
    *stack = (Stack){0};
}

static void operator_free(Operator *op) {
    free(op->name);
    free(op->unchecked_reason);
    free(op->fallback_reason);
    stack_free(&op->stack);
    for (size_t i = 0; i < op->outputs.count; i++) {
        free(op->outputs.items[i].name);
    }
    free(op->outputs.items);
}

static void finding_free(Finding *finding) {
    free(finding->source.file);
    free(finding->output.name);
    for (size_t i = 0; i < finding->inputs.count; i++) {
        free(finding->inputs.items[i].name);
    }
    free(finding->inputs.items);
    free(finding->path.items);
}

static void api_error_free(ApiError *error) {
    free(error->call);
    free(error->status);
    stack_free(&error->stack);
}

void report_free(Report *report) {
    for (size_t i = 0; i < report->devices.count; i++) {
        free(report->devices.items[i].name);
    }
    for (size_t i = 0; i < report->operators.count; i++) {
        operator_free(&report->operators.items[i]);
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        finding_free(&report->findings.items[i]);
    }
    for (size_t i = 0; i < report->api_errors.count; i++) {
        api_error_free(&report->api_errors.items[i]);
    }
    free(report->devices.items);
    free(report->operators.items);
    free(report->findings.items);
    free(report->api_errors.items);
    strings_free(&report->process.command);
    strings_free(&report->problems);
    *report = report_empty();
}

bool report_add_problem(Report *report, const char *text) {
    for (size_t i = 0; i < report->problems.count; i++) {
        if (strcmp(report->problems.items[i], text) == 0) {
            return true;
        }
    }
    return strings_add(&report->problems, text);
}

Coverage report_coverage(const Report *report) {
    Coverage coverage = {0};
    for (size_t i = 0; i < report->operators.count; i++) {
        coverage.ops += report->operators.items[i].calls;
        coverage.checked += report->operators.items[i].checked_calls;
    }
    return coverage;
}

double coverage_percent(Coverage coverage) {
    if (coverage.ops == 0) {
        return 0;
    }
    if (coverage.checked >= coverage.ops) {
        return 100;
    }
    // Multiplying first leaves one rounding, so that 999 of 1000 is the very double "99.9" is.
    double percent = 100 * (double)coverage.checked / (double)coverage.ops;
    return fmin(percent, nextafter(100, 0));
}

const Finding *report_first_bad(const Report *report) {
    return report->findings.count > 0 ? &report->findings.items[0] : NULL;
}

Verdict report_verdict(const Report *report) {
    if (report_first_bad(report)) {
        return VERDICT_BAD;
    }
    Coverage coverage = report_coverage(report);
    if (coverage.checked == 0 || report->problems.count > 0 || !report->process.finished ||
        coverage_percent(coverage) < report->min_coverage) {
        return VERDICT_INCOMPLETE;
    }
    return VERDICT_CLEAN;
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {
        [VERDICT_CLEAN] = "clean", [VERDICT_BAD] = "bad", [VERDICT_INCOMPLETE] = "incomplete"};
    return names[verdict];
}

const char *method_name(Method method) {
    static const char *const names[] = {[METHOD_NONE] = NULL,
                                        [METHOD_SCAN] = "scan",
                                        [METHOD_PROBE] = "probe",
                                        [METHOD_INFERRED] = "inferred"};
    return names[method];
}

const char *bad_value_name(BadValue value) {
    static const char *const names[] = {
        [VALUE_NAN] = "nan", [VALUE_POS_INF] = "+inf", [VALUE_NEG_INF] = "-inf"};
    return names[value];
}
