#include "reports/tracker.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/history.h"

static Output *find_or_add_output(Operator *op, const Operand *operand) {
    for (size_t i = 0; i < op->outputs.count; i++) {
        Output *output = &op->outputs.items[i];
        if (output->dtype == operand->dtype && strcmp(output->name, operand->name) == 0) {
            return output;
        }
    }
    char *name = strdup(operand->name);
    Output *output = name ? LIST_APPEND(&op->outputs) : NULL;
    if (!output) {
        free(name);
        return NULL;
    }
    *output = (Output){.name = name, .dtype = operand->dtype};
    return output;
}

static bool update_operator(Operator *op, const CallResult *result) {
    op->method = result->method;
    op->checked_calls += result->complete ? result->calls : 0;
    op->bad_calls += result->bad_calls;
    for (size_t i = 0; i < result->output_count; i++) {
        Output *output = find_or_add_output(op, &result->outputs[i].operand);
        if (!output) {
            return false;
        }
        output->absmax = fmax(output->absmax, result->outputs[i].absmax);
        history_add(&output->history, result->call, result->outputs[i].absmax);
    }
    return true;
}

static bool is_bad(const OutputResult *output) {
    return output->nan || output->pos_inf || output->neg_inf;
}

static BadValue value_of(const OutputResult *output) {
    if (output->nan) {
        return VALUE_NAN;
    }
    return output->pos_inf ? VALUE_POS_INF : VALUE_NEG_INF;
}

// NaN before +Inf before -Inf, and the first output among equals. NULL when all are finite.
static const OutputResult *worst_output(const CallResult *result) {
    const OutputResult *worst = NULL;
    for (size_t i = 0; i < result->output_count; i++) {
        const OutputResult *output = &result->outputs[i];
        if (is_bad(output) && (!worst || value_of(output) < value_of(worst))) {
            worst = output;
        }
    }
    return worst;
}

// The live value that the call read, if any.
static const LiveValue *find_source(const LiveValues *live, const CallResult *result) {
    for (size_t i = 0; i < result->input_count; i++) {
        const LiveValue *source =
            live_values_find(live, result->inputs[i].operand.extent, result->sequence);
        if (source && result->inputs[i].state != INPUT_FINITE) {
            return source;
        }
    }
    // What the operator's own last call left in its output does not excuse it.
    for (size_t i = 0; i < result->output_count; i++) {
        const Operand *output = &result->outputs[i].operand;
        const LiveValue *source = live_values_find(live, output->extent, result->sequence);
        if (source && output->is_read && source->writer != result->operator_index) {
            return source;
        }
    }
    return NULL;
}

static Finding *find_finding(const Report *report, Origin origin) {
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        if (finding->operator_index == origin.operator_index && finding->value == origin.value) {
            return finding;
        }
    }
    return NULL;
}

static bool add_victim(Tracker *tracker, Origin origin, const CallResult *result) {
    Finding *finding = find_finding(&tracker->report, origin);
    if (!finding || finding->path.count == TRACKER_PATH_LIMIT) {
        return true;
    }
    for (size_t i = 0; i < finding->path.count; i++) {
        if (finding->path.items[i].operator_index == result->operator_index) {
            return true;
        }
    }
    PathStep *step = LIST_APPEND(&finding->path);
    if (step) {
        *step = (PathStep){.operator_index = result->operator_index, .call = result->call};
        tracker->discoveries++;
    }
    return step != NULL;
}

static bool describe_inputs(Finding *finding, const CallResult *result) {
    for (size_t i = 0; i < finding->inputs.count; i++) {
        free(finding->inputs.items[i].name);
    }
    finding->inputs.count = 0;
    for (size_t i = 0; i < result->input_count; i++) {
        char *name = strdup(result->inputs[i].operand.name);
        Input *input = name ? LIST_APPEND(&finding->inputs) : NULL;
        if (!input) {
            free(name);
            return false;
        }
        *input = (Input){.name = name,
                         .dtype = result->inputs[i].operand.dtype,
                         .state = result->inputs[i].state};
    }
    return true;
}

static bool describe_first_call(Finding *finding, const CallResult *result,
                                const OutputResult *output) {
    finding->call = result->call;
    finding->sequence = result->sequence;
    finding->time = result->time;
    finding->dtype = output->operand.dtype;
    finding->ambiguous = output->ambiguous;
    free(finding->source.file);
    finding->source.file = output->source.file ? strdup(output->source.file) : NULL;
    finding->source.line = output->source.line;
    free(finding->output.name);
    finding->output =
        (BadOutput){.name = strdup(output->bad_name ? output->bad_name : output->operand.name),
                    .nan = output->nan,
                    .pos_inf = output->pos_inf,
                    .neg_inf = output->neg_inf,
                    .first_index = output->first_index,
                    .last_index = output->last_index,
                    .elements = output->elements};
    return describe_inputs(finding, result) && finding->output.name;
}

// Streams finish in any order, so a finding may belong before those already listed.
static void keep_earliest_first(const Report *report, Finding *finding) {
    for (; finding > report->findings.items && finding[-1].sequence > finding->sequence;
         finding--) {
        Finding later = finding[-1];
        finding[-1] = *finding;
        *finding = later;
    }
}

static bool add_origin(Tracker *tracker, Origin origin, const CallResult *result,
                       const OutputResult *output) {
    Finding *finding = find_finding(&tracker->report, origin);
    if (!finding) {
        finding = LIST_APPEND(&tracker->report.findings);
        if (!finding) {
            return false;
        }
        *finding = (Finding){
            .operator_index = origin.operator_index, .value = origin.value, .sequence = UINT64_MAX};
    }
    finding->count++;
    finding->last_call = result->call > finding->last_call ? result->call : finding->last_call;
    if (result->sequence > finding->sequence) {
        return true;
    }
    bool described = describe_first_call(finding, result, output);
    keep_earliest_first(&tracker->report, finding);
    tracker->discoveries++;
    return described;
}

static void update_live_values(LiveValues *live, const CallResult *result, Origin origin) {
    for (size_t i = 0; i < result->output_count; i++) {
        const OutputResult *output = &result->outputs[i];
        if (output->replaced) {
            live_values_forget(live, output->operand.extent, result->sequence);
        } else if (result->method == METHOD_PROBE && !output->operand.is_read) {
            // A probe does not give the extent that it wrote. At worst this lists one more origin.
            live_values_forget_tensor(live, output->operand.extent.begin, result->sequence);
        }
    }
    for (size_t i = 0; i < result->output_count; i++) {
        const OutputResult *output = &result->outputs[i];
        if (is_bad(output)) {
            live_values_forget(live, output->bad_extent, result->sequence);
            live_values_add(live, (LiveValue){.extent = output->bad_extent,
                                              .origin = origin,
                                              .writer = result->operator_index,
                                              .tensor = output->operand.extent.begin,
                                              .sequence = result->sequence});
        }
    }
}

bool tracker_add(Tracker *tracker, const CallResult *result) {
    bool kept = update_operator(&tracker->report.operators.items[result->operator_index], result);
    Origin origin = {.operator_index = result->operator_index};
    const OutputResult *worst = worst_output(result);
    const LiveValue *source = worst ? find_source(&tracker->live, result) : NULL;
    if (source) {
        origin = source->origin;
        kept &= add_victim(tracker, origin, result);
    } else if (worst) {
        origin.value = value_of(worst);
        kept &= add_origin(tracker, origin, result, worst);
    }
    update_live_values(&tracker->live, result, origin);
    return kept;
}
