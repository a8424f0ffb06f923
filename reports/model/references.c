#include "reports/model/references.h"

static void renumber_call(OpCall *call, Renumbering *renumber, void *data) {
    if (call->call > 0) {
        call->operator_index = renumber(call->operator_index, data);
    }
}

static void renumber_finding(Finding *finding, Renumbering *renumber, void *data) {
    finding->operator_index = renumber(finding->operator_index, data);
    for (size_t i = 0; i < finding->inputs.count; i++) {
        renumber_call(&finding->inputs.items[i].writer.op, renumber, data);
    }
    for (size_t i = 0; i < finding->shared_with.count; i++) {
        OpCall *first = &finding->shared_with.items[i].first;
        first->operator_index = renumber(first->operator_index, data);
    }
    for (size_t i = 0; i < finding->path.count; i++) {
        PathStep *step = &finding->path.items[i];
        if (step->effect != EFFECT_HOST_READ) {
            step->operator_index = renumber(step->operator_index, data);
        }
    }
}

void report_renumber_operators(Report *report, Renumbering *renumber, void *data) {
    for (size_t i = 0; i < report->findings.count; i++) {
        renumber_finding(&report->findings.items[i], renumber, data);
    }
    for (size_t i = 0; i < report->warnings.count; i++) {
        Warning *warning = &report->warnings.items[i];
        warning->operator_index = renumber(warning->operator_index, data);
    }
    for (size_t i = 0; i < report->api_errors.count; i++) {
        ApiError *error = &report->api_errors.items[i];
        for (size_t j = 0; j < error->in_flight.count; j++) {
            renumber_call(&error->in_flight.items[j], renumber, data);
        }
    }
}
