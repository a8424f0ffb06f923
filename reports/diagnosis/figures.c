#include "reports/diagnosis/figures.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reports/float_format.h"
#include "reports/history.h"

enum {
    NEAR_LIMIT_RATIO = 64
};

// Most calls have the same outputs in the same order, so the search starts at `place`.
static Output *find_or_add_output(Operator *op, const Operand *operand, size_t place) {
    for (size_t i = 0; i < op->outputs.count; i++) {
        Output *output = &op->outputs.items[(place + i) % op->outputs.count];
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
    output->name = name;
    output->dtype = operand->dtype;
    return output;
}

bool figures_add(Operator *op, const CallResult *result, uint64_t step, bool is_masking,
                 const ExtentTree *tensor_names) {
    op->method = result->method;
    op->checked_calls += result->complete ? result->calls : 0;
    op->bad_calls += result->bad_calls;
    for (size_t i = 0; i < result->output_count; i++) {
        const OutputResult *seen = &result->outputs[i];
        Output *output = find_or_add_output(op, &seen->operand, i);
        if (!output || (!output->tensor && tensor_names->root &&
                        !string_copy(&output->tensor,
                                     extent_tree_find(tensor_names, seen->operand.extent.begin)))) {
            return false;
        }
        output->absmax = MAX(output->absmax, seen->absmax);
        bool is_bad = values_written(seen) && !is_masking;
        history_add(&output->history, (HistoryEntry){.call = result->call,
                                                     .step = step,
                                                     .absmax = seen->absmax,
                                                     .bad_calls = is_bad ? result->bad_calls : 0});
    }
    return true;
}

bool figures_near_limit(FloatFormat dtype, double magnitude) {
    return magnitude >= format_limit(dtype) / NEAR_LIMIT_RATIO;
}

bool figures_have_neared_limit(const Operator *op) {
    for (size_t i = 0; i < op->outputs.count; i++) {
        const Output *output = &op->outputs.items[i];
        if (figures_near_limit(output->dtype, output->absmax)) {
            return true;
        }
    }
    return false;
}

void figures_renumber(Operator *op, uint64_t step) {
    op->last_step = step;
    for (size_t i = 0; i < op->outputs.count; i++) {
        History *history = &op->outputs.items[i].history;
        for (size_t point = 0; point < history->count; point++) {
            history->steps[point] = step;
        }
    }
}
