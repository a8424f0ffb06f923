#include "reports/diagnosis/evidence.h"

#include <string.h>

#include "reports/diagnosis/pattern.h"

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

static bool describe_writer(Writer *writer, const Scene *scene, size_t index) {
    const CallResult *result = scene->result;
    const InputResult *input = &result->inputs[index];
    Footprint footprint = footprint_of_input(&scene->memory->footprints, result, index);
    Extent extent =
        footprint_or_start(footprint.is_exact ? footprint : (Footprint){0}, &input->operand);
    const Write *write = writers_find(&scene->memory->writers, extent, result->sequence);
    if (!write || extent.begin == 0) {
        return true;
    }
    writer->op = (OpCall){write->call.operator_index, write->call.call,
                          write->call.call ? steps_of(scene->clock, write->call.moment) : 0};
    return call_site_copy(&writer->site, memory_site(scene->memory, write->site));
}

// An inferred kernel may only write through a pointer that is not const.
static bool is_only_an_output(const CallResult *result, const InputResult *input) {
    return method_guesses_extents(result->method) && !input->operand.is_read &&
           input->state != INPUT_BAD && !input->detail.range.call;
}

static bool describe_inputs(Finding *finding, const Scene *scene) {
    for (size_t i = 0; i < scene->result->input_count; i++) {
        const InputResult *seen = &scene->result->inputs[i];
        if (is_only_an_output(scene->result, seen)) {
            continue;
        }
        Input *input = add_input(finding, &seen->operand);
        if (!input || !describe_writer(&input->writer, scene, i) ||
            !string_copy(&input->tensor,
                         extent_tree_find(&scene->memory->names, seen->operand.extent.begin))) {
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

static bool list_candidates(Strings *candidates, const Scene *scene, const Blame *blame) {
    const Writers *writers = &scene->memory->writers;
    const Provenance *provenance = &blame->provenance;
    const char *opaque = memory_site(scene->memory, provenance->opaque_site)->call;
    bool kept = (!opaque || add_candidate(candidates, opaque)) &&
                (!provenance->is_upload || add_candidate(candidates, "a copy from the host")) &&
                (!provenance->host_writes ||
                 add_candidate(candidates, "the host, through managed or pinned memory")) &&
                (!provenance->lost_track ||
                 add_candidate(candidates, "a write that firstnan lost track of"));
    for (size_t i = 0; kept && i < writers->unchecked.count; i++) {
        kept = !writers_suspect(writers, i, blame->loaded_from, provenance->since) ||
               add_candidate(candidates, scene->report->operators.items[i].name);
    }
    return kept && (candidates->count > 0 ||
                    add_candidate(candidates, "memory whose allocation firstnan did not see"));
}

static bool describe_output(Finding *finding, const Scene *scene, const OutputResult *output) {
    const CallResult *result = scene->result;
    Footprint footprint =
        footprint_of_output(&scene->memory->footprints, result, output - result->outputs);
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
                       extent_tree_find(&scene->memory->names, output->bad_extent.begin)) &&
           string_copy(&finding->source.file, output->source.file);
}

bool evidence_gather(Finding *finding, const Scene *scene, const Blame *blame) {
    return describe_output(finding, scene, blame->output) && describe_inputs(finding, scene) &&
           describe_arguments(finding, scene->result) &&
           call_site_copy(&finding->site, memory_site(scene->memory, blame->provenance.site)) &&
           (finding->cause != CAUSE_UNKNOWN || list_candidates(&finding->candidates, scene, blame));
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
