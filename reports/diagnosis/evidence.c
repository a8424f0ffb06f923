#include "reports/diagnosis/evidence.h"

#include <string.h>

enum {
    CANDIDATE_LIMIT = 8
};

static Input *add_input(Finding *finding, const Operand *operand) {
    Input *input = LIST_APPEND(&finding->inputs);
    if (!input) {
        return NULL;
    }
    *input = (Input){.dtype = operand->dtype, .integer = operand->integer};
    if (!string_copy(&input->name, operand->name)) {
        finding->inputs.count--;
        return NULL;
    }
    return input;
}

static bool describe_writer(Writer *writer, const CallContext *context, size_t index) {
    const CallResult *result = context->result;
    const InputResult *input = &result->inputs[index];
    Footprint footprint = footprint_of_input(&context->memory->footprints, result, index);
    Extent extent =
        footprint_or_start(footprint.is_exact ? footprint : (Footprint){0}, &input->operand);
    const Write *write = writers_find(&context->memory->writers, extent, result->sequence);
    if (!write || extent.begin == 0) {
        return true;
    }
    writer->op = (OpCall){write->call.operator_index, write->call.call,
                          write->call.call ? steps_of(context->clock, write->call.moment) : 0};
    return call_site_copy(&writer->site, memory_site(context->memory, write->site));
}

// An inferred kernel may use a pointer that is not const for writing alone.
static bool is_only_an_output(const CallResult *result, const InputResult *input) {
    return method_guesses_extents(result->method) && !input->operand.is_read &&
           input->state != INPUT_BAD && !input->detail.range.call;
}

static bool describe_inputs(Finding *finding, const CallContext *context) {
    for (size_t i = 0; i < context->result->input_count; i++) {
        const InputResult *seen = &context->result->inputs[i];
        if (is_only_an_output(context->result, seen)) {
            continue;
        }
        Input *input = add_input(finding, &seen->operand);
        if (!input || !describe_writer(&input->writer, context, i) ||
            !string_copy(&input->tensor,
                         extent_tree_find(&context->memory->names, seen->operand.extent.begin))) {
            return false;
        }
        input->state = seen->state;
        input->only_neg_inf = seen->values == HAS_NEG_INF;
        input->range = seen->detail.range;
    }
    return true;
}

static bool describe_arguments(Finding *finding, const CallResult *result) {
    for (size_t i = 0; i < result->argument_count; i++) {
        const OpArgument *given = &result->arguments[i];
        NamedValue *argument = LIST_APPEND(&finding->arguments);
        if (!argument) {
            return false;
        }
        *argument = (NamedValue){.number = given->number, .is_integer = given->is_integer};
        if (!string_copy(&argument->name, given->name)) {
            finding->arguments.count--;
            return false;
        }
        if (!string_copy(&argument->text, given->text)) {
            return false;
        }
    }
    return true;
}

static bool add_candidate(Strings *candidates, const char *name) {
    for (size_t i = 0; i < candidates->count; i++) {
        if (strcmp(candidates->items[i], name) == 0) {
            return true;
        }
    }
    return candidates->count == CANDIDATE_LIMIT || strings_add(candidates, name);
}

static bool list_candidates(Strings *candidates, const CallContext *context, const Blame *blame) {
    const Writers *writers = &context->memory->writers;
    const Provenance *provenance = &blame->provenance;
    const char *opaque = memory_site(context->memory, provenance->opaque_site)->call;
    bool kept = (!opaque || add_candidate(candidates, opaque)) &&
                (!provenance->is_upload || add_candidate(candidates, "a copy from the host")) &&
                (!provenance->host_writes ||
                 add_candidate(candidates, "the host, through managed or pinned memory")) &&
                (!provenance->lost_track ||
                 add_candidate(candidates, "a write that firstnan lost track of"));
    for (size_t i = 0; kept && i < writers->unchecked.count; i++) {
        kept = !writers_suspect(writers, i, blame->loaded_from, provenance->since) ||
               add_candidate(candidates, context->report->operators.items[i].name);
    }
    return kept && (candidates->count > 0 ||
                    add_candidate(candidates, "memory whose allocation firstnan did not see"));
}

static bool is_an_argument(const CallResult *result, uint64_t length) {
    for (size_t i = 0; i < result->argument_count; i++) {
        if (result->arguments[i].is_integer && result->arguments[i].number == (double)length) {
            return true;
        }
    }
    return false;
}

// A kernel's row is an aligned stretch whose length is among its arguments, or else divides the
// output without ending it.
static Pattern pattern_of_stretch(const BadOutput *output, uint64_t length, uint64_t row_length,
                                  const CallResult *result) {
    bool is_tail = output->last_index + 1 == output->elements;
    bool divides = output->elements > 0 && output->elements % length == 0 && !is_tail;
    bool has_row_length =
        row_length ? length == row_length : is_an_argument(result, length) || divides;
    if (has_row_length && output->first_index % length == 0) {
        return PATTERN_ROW;
    }
    return is_tail ? PATTERN_TAIL : PATTERN_RUN;
}

void pattern_find(BadOutput *output, uint64_t row_length, const CallResult *result) {
    uint64_t count = output->nan + output->pos_inf + output->neg_inf;
    uint64_t span = output->last_index - output->first_index + 1;
    if (output->first_index == UNKNOWN_INDEX || output->last_index == UNKNOWN_INDEX ||
        output->last_index < output->first_index || span == 0) {
        output->pattern = count == 1 ? PATTERN_ONE : PATTERN_UNKNOWN;
    } else if (span == 1) {
        output->pattern = PATTERN_ONE;
    } else if (count < span) {
        output->pattern = PATTERN_SCATTERED;
    } else if (span == output->elements) {
        output->pattern = PATTERN_ALL;
    } else {
        output->pattern = pattern_of_stretch(output, span, row_length, result);
    }
    if (output->pattern == PATTERN_ROW) {
        output->row_length = span;
        output->row = output->first_index / span;
    }
}

static bool describe_output(Finding *finding, const CallContext *context,
                            const OutputResult *output) {
    const CallResult *result = context->result;
    Footprint footprint =
        footprint_of_output(&context->memory->footprints, result, output - result->outputs);
    finding->dtype = output->operand.dtype;
    finding->ambiguous = output->ambiguous;
    finding->source.line = output->source.line;
    finding->output =
        (BadOutput){.nan = output->nan,
                    .pos_inf = output->pos_inf,
                    .neg_inf = output->neg_inf,
                    .first_index = output->first_index,
                    .last_index = output->last_index,
                    .elements = output->elements ? output->elements : footprint.count};
    pattern_find(&finding->output, output->row_length, result);
    return string_copy(&finding->output.name,
                       output->bad_name ? output->bad_name : output->operand.name) &&
           string_copy(&finding->output.tensor,
                       extent_tree_find(&context->memory->names, output->bad_extent.begin)) &&
           string_copy(&finding->source.file, output->source.file);
}

bool evidence_gather(Finding *finding, const CallContext *context, const Blame *blame) {
    const OutputResult *output = blame->output;
    finding->is_stale =
        (finding->cause == CAUSE_UNKNOWN || finding->cause == CAUSE_UNINITIALIZED) &&
        !context->result->only_looks &&
        (extents_overlap(blame->loaded_from, output->bad_extent) ||
         blame->loaded_from.begin == output->operand.extent.begin);
    finding->lacks_details = method_sees_stores(context->result->method) &&
                             values_written(output) && output->bad_extent.end == 0;
    return describe_output(finding, context, output) && describe_inputs(finding, context) &&
           describe_arguments(finding, context->result) &&
           call_site_copy(&finding->site, memory_site(context->memory, blame->provenance.site)) &&
           (finding->cause != CAUSE_UNKNOWN ||
            list_candidates(&finding->candidates, context, blame));
}

bool evidence_has_ranges(const CallResult *result) {
    for (size_t i = 0; i < result->input_count; i++) {
        if (result->inputs[i].detail.range.call) {
            return true;
        }
    }
    return false;
}

static Input *find_input(const Finding *finding, const Operand *operand) {
    for (size_t i = 0; i < finding->inputs.count; i++) {
        Input *input = &finding->inputs.items[i];
        if (strcmp(input->name, operand->name) == 0 &&
            input->integer.bits == operand->integer.bits &&
            (input->integer.bits || input->dtype == operand->dtype)) {
            return input;
        }
    }
    return NULL;
}

// Only a detailed call lists integer inputs.
bool evidence_take_ranges(Finding *finding, const CallResult *result, bool replace) {
    for (size_t i = 0; i < result->input_count; i++) {
        const InputResult *seen = &result->inputs[i];
        Input *input = find_input(finding, &seen->operand);
        if (!seen->detail.range.call) {
            continue;
        }
        if (!input && !(input = add_input(finding, &seen->operand))) {
            return false;
        }
        if (replace || !input->range.call) {
            input->range = seen->detail.range;
        }
    }
    return true;
}
